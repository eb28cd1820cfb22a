package capture

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"stepgate/adapter/internal/recording/format"
)

// DefaultMaxEvents is the size past which a recording is thinned.
const DefaultMaxEvents = 12_000_000

// writer appends blocks to a file. It holds back the newest events, so that those before a failure or the end are never thinned.
type writer struct {
	out  io.Writer
	size int64
	// err is the first failure, after which nothing is written.
	err error

	maxEvents int
	// received counts all events, written those in the file, and held those in tail.
	received, written, held int
	tail                    []*batch
	thinner                 thinner
	gaps                    []string
}

// batch is some events of one thread.
type batch struct {
	thread int
	data   []byte
	count  int
	// calls counts the Enter events of each site.
	calls map[int32]int
}

func newWriter(out io.Writer, maxEvents int) *writer {
	w := &writer{out: out, maxEvents: maxEvents, thinner: newThinner()}
	w.write(fmt.Appendf(nil, "%s%d\n", format.Magic, format.Version))
	return w
}

// endRoom is kept free for the last block.
const endRoom = 16 << 20

var errTooLarge = errors.New("it reached the largest size of a file")

func (w *writer) write(data []byte) {
	if w.err == nil {
		var n int
		n, w.err = w.out.Write(data)
		w.size += int64(n)
	}
}

func (w *writer) block(kind format.BlockKind, payload []byte) {
	if w.err == nil && kind != format.EndBlock && (len(payload) > format.MaxPayload || w.size+int64(len(payload)) > format.MaxFile-endRoom) {
		w.err = errTooLarge
	}
	w.write(format.AppendBlock(nil, kind, payload))
}

func (w *writer) json(kind format.BlockKind, value any) {
	payload, _ := json.Marshal(value)
	w.block(kind, payload)
}

func (w *writer) script(script *format.Script) {
	for _, site := range script.Sites {
		w.thinner.isEnter = append(w.thinner.isEnter, site.Kind == format.Enter)
	}
	w.json(format.ScriptBlock, script)
}

func (w *writer) noteGap(gap string) {
	if !slices.Contains(w.gaps, gap) {
		w.gaps = append(w.gaps, gap)
	}
}

func (w *writer) events(thread int, data []byte) {
	if w.err != nil {
		return
	}
	b, failed := w.thinner.count(thread, data)
	w.tail, w.received, w.held = append(w.tail, b), w.received+b.count, w.held+b.count
	// Failures without number must not fill the disk either.
	keep := failed && w.written < 2*w.maxEvents
	const tailShare = 16
	for len(w.tail) > 0 && (keep || w.held-w.tail[0].count >= w.maxEvents/tailShare) {
		w.writeOldest(!keep)
	}
}

func (w *writer) writeOldest(mayThin bool) {
	b := w.tail[0]
	w.tail[0], w.tail, w.held = nil, w.tail[1:], w.held-b.count
	w.thinner.leave(b)
	if mayThin && w.written > w.maxEvents {
		hard := w.written > w.maxEvents+w.maxEvents/4
		if b = w.thinner.thin(b, hard); hard {
			w.noteGap("most of the middle of the run, which stayed too large after thinning")
		}
	}
	w.written += b.count
	w.block(format.EventsBlock, append(binary.AppendUvarint(nil, uint64(b.thread)), b.data...))
}

var errFinished = errors.New("the recording is finished")

func (w *writer) finish(end format.End) (int64, error) {
	for len(w.tail) > 0 {
		w.writeOldest(false)
	}
	end.Thinned, end.Gaps = w.thinner.dropped, w.gaps
	w.json(format.EndBlock, end)
	err := w.err
	w.err = errFinished
	return w.size, err
}
