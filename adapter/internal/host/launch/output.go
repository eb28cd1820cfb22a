package launch

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"
)

// readBytes is more than a pipe holds, so a read takes all that is there and
// never cuts a banner, which Node writes in one piece.
const readBytes = 128 << 10

// lastOutputWait bounds the wait for a pipe that a process outside the tree keeps open.
const lastOutputWait = time.Second

// A note in the stream is the launch's marker followed by noteDigits hex digits.
// They count the bytes after it that the console wrote; zero marks the root's exit.
const noteDigits = 8

func newMarker() string { return "\x00\x01" + rand.Text()[:10] }

// decoder separates a program's output from our notes and the inspector's banners.
type decoder struct {
	marker []byte
	// wholeRunes makes it hold back the start of a character until the rest comes.
	wholeRunes bool
	emit       func(data []byte, echo bool)
	banners    bannerFilter
	// exited is called when all that the root process wrote has been emitted.
	exited func()

	pending  []byte
	echoLeft int
}

func (d *decoder) write(data []byte) {
	if len(d.pending) > 0 {
		data, d.pending = append(d.pending, data...), nil
	}
	for {
		text, rest, found := bytes.Cut(data, d.marker)
		if !found || len(rest) < noteDigits {
			end := len(text)
			if !found {
				end -= d.unfinished(text)
			}
			d.text(data[:end])
			d.pending = bytes.Clone(data[end:])
			return
		}
		d.text(text)
		length, _ := strconv.ParseInt(string(rest[:noteDigits]), 16, 32)
		d.echoLeft, data = max(int(length), 0), rest[noteDigits:]
		if length == 0 {
			d.exited()
		}
	}
}

// unfinished counts the bytes at the end of data that need what follows to be understood.
func (d *decoder) unfinished(data []byte) int {
	for n := min(len(d.marker)-1, len(data)); n > 0; n-- {
		if bytes.HasSuffix(data, d.marker[:n]) {
			return n
		}
	}
	for n := 1; d.wholeRunes && n < utf8.UTFMax && n <= len(data); n++ {
		if tail := data[len(data)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}

func (d *decoder) text(data []byte) {
	if n := min(d.echoLeft, len(data)); n > 0 {
		d.emit(data[:n], true)
		d.echoLeft, data = d.echoLeft-n, data[n:]
	}
	if data = d.banners.strip(data); len(data) > 0 {
		d.emit(data, false)
	}
}

// outlet is the pipe behind a program's stdout or stderr.
type outlet struct {
	read, write *os.File
	marker      string
	// delivered is closed when the root's output has been emitted; ended, when all has.
	delivered, ended chan struct{}
}

// openOutlet starts to feed d from a new pipe.
func openOutlet(d *decoder) (*outlet, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &outlet{read: read, write: write, marker: string(d.marker), delivered: make(chan struct{}), ended: make(chan struct{})}
	d.exited = sync.OnceFunc(func() { close(o.delivered) })
	go func() {
		defer close(o.ended)
		defer d.exited()
		buffer := make([]byte, readBytes)
		for {
			n, err := read.Read(buffer)
			d.write(buffer[:n])
			if err != nil {
				d.text(d.pending)
				return
			}
		}
	}()
	return o, nil
}

// drain waits until what has been written so far is emitted. The end of the
// pipe cannot tell that, since a descendant may keep it open.
func (o *outlet) drain() {
	_, _ = fmt.Fprintf(o.write, "%s%0*x", o.marker, noteDigits, 0)
	_ = o.write.Close()
	<-o.delivered
}

// close gives the last output of a tree that has ended a moment to arrive, and frees the pipe.
func (o *outlet) close() {
	_ = o.write.Close()
	select {
	case <-o.ended:
	case <-time.After(lastOutputWait):
	}
	_ = o.read.Close()
}
