// Package watchdog runs a job after this process has been killed, which no code
// of its own can do. A waiting shell costs a millisecond and next to no memory,
// so one waits for our death, and only then starts our executable for the job.
// Where there is no such shell, as on Windows, the executable itself waits.
package watchdog

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
)

// Job is what a watchdog does when we die.
type Job struct {
	// Args are given to our executable, which finds the last note with LastNote.
	Args []string
	// Files stay open past our death. The job has them from descriptor 3 on.
	Files []*os.File
	// Note, if set, is the first note. Unlike a later one, it cannot be missed by our death just after the start.
	Note string
	// Fallback is shell code for when the executable has gone meanwhile. It has Args from $1 on, and $note.
	Fallback string
}

// Watchdog is a waiting process. It is safe for concurrent use.
type Watchdog struct {
	process *exec.Cmd
	// lifeline is its stdin, which closes when we die.
	lifeline io.WriteCloser
	// settled is for the first of Dismiss and RunNow.
	settled sync.Once
}

const script = `trap '' HUP INT TERM
while read -r line; do note=$line; done
printf '%s\n' "$note" | "$0" "$@" && exit
`

// Start starts a watchdog.
func Start(job Job) (*Watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := append([]string{self}, job.Args...)
	if _, err := os.Stat("/bin/sh"); err == nil && runtime.GOOS != "windows" {
		args = append([]string{"/bin/sh", "-c", script + job.Fallback}, args...)
	}
	w := &Watchdog{process: exec.Command(args[0], args[1:]...)}
	w.process.Dir, w.process.ExtraFiles = "/", job.Files
	detach(w.process)
	if w.lifeline, err = w.process.StdinPipe(); err != nil {
		return nil, err
	}
	if job.Note != "" {
		w.Note(job.Note)
	}
	if err := w.process.Start(); err != nil {
		return nil, err
	}
	return w, nil
}

// Note replaces what the job will be told. The text must have no line break.
func (w *Watchdog) Note(text string) { _, _ = fmt.Fprintln(w.lifeline, text) }

// Dismiss ends the watchdog without its job, and returns once it holds no file.
func (w *Watchdog) Dismiss() {
	w.settled.Do(func() {
		_ = w.process.Process.Kill()
		_ = w.process.Wait()
	})
}

// RunNow has the watchdog do its job as if we had died. It does not wait, and the job may outlive us.
func (w *Watchdog) RunNow() {
	w.settled.Do(func() {
		_ = w.lifeline.Close()
		go func() { _ = w.process.Wait() }()
	})
}

// LastNote must come first in a job. It returns when the process that started the watchdog is dead, or has called RunNow.
func LastNote() (note string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		note = lines.Text()
	}
	return note
}
