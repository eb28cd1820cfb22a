package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A ledger is a file for one process, in which a user's stepgates note that they
// have asked it to open its inspector. The note is made before the signal is sent
// and outlives its writer, so whichever stepgate leaves last can close the inspector.
// The file's lock keeps one from closing it while another is about to connect.
type ledger struct {
	opening
	pid int
	// file is nil if no folder can hold it.
	file *os.File
	// failure is why the file could not be opened.
	failure error
}

// opening is the content of a ledger. Its zero value says that nothing is to be closed.
type opening struct {
	// Asked is when the signal was sent.
	Asked time.Time
	// PortsBefore are those on which the process listened then.
	PortsBefore []int
	// InspectorID is empty until the inspector has been seen.
	InspectorID string
}

// staleLedgerAge is how long the ledger of a process that we cannot see is kept. It may be in another container.
const staleLedgerAge = time.Hour

func ledgerName(pid int) string { return fmt.Sprintf("%d-%d", pid, startOf(pid)) }

// lockLedger waits for a process's ledger. It fails only when ctx ends.
func lockLedger(ctx context.Context, pid int) (*ledger, error) {
	l := &ledger{pid: pid}
	dir := ledgerDir()
	if dir == "" {
		return l, nil
	}
	path := filepath.Join(dir, ledgerName(pid))
	settled := poll(ctx, func() bool {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			l.failure = err
			return true
		}
		// The last holder may have removed the file that we opened.
		if !tryLock(file) || !isAt(file, path) {
			_ = file.Close()
			return false
		}
		l.file = file
		return true
	})
	if !settled {
		return nil, ctx.Err()
	}
	if l.file != nil {
		_ = json.NewDecoder(l.file).Decode(&l.opening) // A new file is empty.
	}
	return l, nil
}

func isAt(file *os.File, path string) bool {
	opened, _ := file.Stat()
	named, err := os.Stat(path)
	return err == nil && os.SameFile(opened, named)
}

func (l *ledger) unlock() {
	if l.file == nil {
		return
	}
	if l.Asked.IsZero() {
		// Windows keeps a file that is open, and removeStaleLedgers takes it later.
		_ = os.Remove(l.file.Name())
	}
	// A child that is being started shares the file until it runs, so closing is not enough.
	releaseLock(l.file)
	_ = l.file.Close()
}

// write does not truncate, so that a kill leaves the old note or the new. A reader stops at the end of the first.
func (l *ledger) write(note opening) error {
	if l.file == nil {
		return cmp.Or(l.failure, errors.New("no temporary folder can be written to"))
	}
	l.opening = note
	text, _ := json.Marshal(note)
	_, err := io.NewOffsetWriter(l.file, 0).Write(text)
	return err
}

func (l *ledger) clear() { _ = l.write(opening{}) }

// awaited reports whether a signal was sent whose inspector nobody has seen yet.
func (l *ledger) awaited() bool { return !l.Asked.IsZero() && l.InspectorID == "" }

// recognize records the process's open inspector, and reports whether a stepgate opened it.
func (l *ledger) recognize(endpoint Endpoint) bool {
	switch {
	case l.awaited() && !slices.Contains(l.PortsBefore, endpoint.Port):
		_ = l.write(opening{Asked: l.Asked, InspectorID: endpoint.ID})
	case l.InspectorID != endpoint.ID:
		l.clear()
	}
	return !l.Asked.IsZero()
}

// OpenedIn returns the process in which a stepgate opened that inspector, or 0.
func OpenedIn(endpoint Endpoint) (pid int) {
	eachLedger(func(path string, of int, live bool) {
		var note opening
		if file, err := os.Open(path); err == nil {
			defer func() { _ = file.Close() }()
			if live && json.NewDecoder(file).Decode(&note) == nil && note.InspectorID != "" && note.InspectorID == endpoint.ID {
				pid = of
			}
		}
	})
	return pid
}

func removeStaleLedgers() {
	eachLedger(func(path string, _ int, live bool) {
		if info, err := os.Stat(path); err == nil && !live && time.Since(info.ModTime()) > staleLedgerAge {
			_ = os.Remove(path)
		}
	})
}

func eachLedger(visit func(path string, pid int, live bool)) {
	dir := ledgerDir()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), "%d-", &pid); err == nil {
			visit(filepath.Join(dir, entry.Name()), pid, entry.Name() == ledgerName(pid))
		}
	}
}
