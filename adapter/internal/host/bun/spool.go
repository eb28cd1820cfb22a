package bun

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

// spool reads the lines that a process appends to a series of numbered files. Bun keeps
// the text of every report that goes through its debugger, and drops the last ones as it exits.
type spool struct {
	mu sync.Mutex
	// name starts that of each file. receive is nil unless the spool is open.
	name    string
	receive func(line string)
	// number is that of file, which is nil until that exists. partial is the start of a line.
	number  int
	file    *os.File
	partial []byte
}

const spoolPeriod = 10 * time.Millisecond

func (s *spool) open(name string, receive func(string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.name, s.receive = name, receive
}

// follow returns when ctx ends.
func (s *spool) follow(ctx context.Context) {
	for ticks := time.Tick(spoolPeriod); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			s.mu.Lock()
			s.read()
			s.mu.Unlock()
		}
	}
}

// close takes what is left. It may be called twice.
func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read()
	if s.receive = nil; s.file != nil {
		_ = s.file.Close()
	}
}

// read needs mu. An empty line ends a file.
func (s *spool) read() {
	for s.receive != nil {
		if s.file == nil {
			if s.file, _ = os.Open(s.name + strconv.Itoa(s.number)); s.file == nil {
				return
			}
		}
		more, _ := io.ReadAll(s.file) // What was not read is read next time.
		data := slices.Concat(s.partial, more)
		whole := bytes.LastIndexByte(data, '\n') + 1
		s.partial = bytes.Clone(data[whole:])
		ended := false
		for line := range bytes.Lines(data[:whole]) {
			if ended = len(line) == 1; !ended {
				s.receive(string(line[:len(line)-1]))
			}
		}
		if !ended {
			return
		}
		_ = s.file.Close()
		_ = os.Remove(s.file.Name()) // The folder goes when the launch ends.
		s.file, s.number = nil, s.number+1
	}
}
