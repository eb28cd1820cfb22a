package launch

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// unattendedHold is how long a process stays held with nobody connected to it.
	unattendedHold = 5 * time.Second
	// announceWait is how long after its banner an inspector is expected in the
	// mailbox, before we look whether the user's own flag holds its process.
	announceWait = 50 * time.Millisecond
	// releaseTimeout bounds the attempt to let a process go.
	releaseTimeout = 5 * time.Second
	// waitingInspectors is how many announcements can wait for the caller.
	waitingInspectors = 256
)

// Inspector is a Node process that waits for a debugger.
type Inspector struct {
	PID  int `json:"pid"`
	Port int `json:"-"`
	// URL is the inspector's ws:// address.
	URL string `json:"url"`
	// Script is the main script's real path, or "[eval]" for the code of -e. It
	// is empty if the process runs none, as with the parents of --watch and --test.
	Script string `json:"script"`
}

// letter is one line in the mailbox, with one field set, or Held and Streams.
type letter struct {
	// Held and then Running, which is the same inspector's URL, come from the bootloader.
	Held    *Inspector `json:"held,omitempty"`
	Running string     `json:"running,omitempty"`
	// Streams goes with Held on Windows, and has the identities of the process's stdout and stderr.
	Streams [2]string `json:"streams,omitzero"`
	// Restricted is a command whose permissions deny it an inspector.
	Restricted string `json:"restricted,omitempty"`
	// Runtime is the name of a runtime other than Node that is being started.
	Runtime string `json:"runtime,omitempty"`
	// Browser is one that has just opened its debugging port.
	Browser *startedBrowser `json:"browser,omitempty"`
	// UnheldDeno comes from a Deno that was started without denoOption.
	UnheldDeno bool `json:"unheldDeno,omitempty"`
	// Listening is the URL in a banner.
	Listening string `json:"listening,omitempty"`
	// Wrapper comes from the wrapper in an editor's terminal.
	Wrapper *wrapperReport `json:"wrapper,omitempty"`
}

// lobby is where the processes of one launch arrive. It sees to it that none waits for ever.
type lobby struct {
	dir        string
	tree       *tree
	mailbox    io.ReadCloser
	inspectors chan Inspector
	reports    chan wrapperReport
	// restricted is the first command that was reported as such.
	restricted atomic.Pointer[string]
	// otherRuntime is the first Runtime that was reported.
	otherRuntime atomic.Pointer[string]
	// onBrowser is NodeSpec.Browser.
	onBrowser atomic.Pointer[func(context.Context, string)]
	sighted   atomic.Pointer[map[string]func(members func() []int)]
	// expectsDeno and unheldDeno say that such letters have come.
	expectsDeno, unheldDeno atomic.Bool

	// open ends when the lobby closes.
	open   context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	mu sync.Mutex
	// held has the URL of each inspector whose process has not said that it runs.
	held map[string]bool
	// banners has the URL of each inspector that has printed its banner but not arrived.
	banners map[string]bool
	// pipes has the program's ends of those that we read.
	pipes []*os.File
}

func openLobby(ctx context.Context, dir string, tree *tree) (*lobby, error) {
	mailbox, err := createMailbox(filepath.Join(dir, mailboxFile))
	if err != nil {
		return nil, err
	}
	l := &lobby{
		dir: dir, tree: tree, mailbox: mailbox, held: map[string]bool{}, banners: map[string]bool{},
		inspectors: make(chan Inspector, waitingInspectors), reports: make(chan wrapperReport, 2),
	}
	l.open, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
	l.tasks.Go(l.read)
	return l, nil
}

func (l *lobby) read() {
	lines := bufio.NewReader(l.mailbox)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var got letter
		if json.Unmarshal(line, &got) == nil {
			l.receive(got)
		}
	}
}

// receive takes a letter from the mailbox or from the program's output.
func (l *lobby) receive(got letter) {
	switch {
	case got.Restricted != "":
		l.restricted.CompareAndSwap(nil, &got.Restricted)
	case got.Runtime != "":
		l.sawRuntime(got.Runtime)
	case got.UnheldDeno:
		l.unheldDeno.Store(true)
	case got.Browser != nil:
		l.spawn(func() { l.admitBrowser(*got.Browser) })
	case got.Held != nil:
		l.confirmPipes(got.Held.PID, got.Streams)
		l.admit(*got.Held)
	case got.Wrapper != nil:
		select {
		case l.reports <- *got.Wrapper:
		default:
		}
	case got.Listening != "":
		l.sawListening(got.Listening)
	default:
		l.mu.Lock()
		delete(l.held, got.Running)
		l.mu.Unlock()
	}
}

func (l *lobby) admit(inspector Inspector) {
	announced := inspector.URL
	endpoint, err := localEndpoint(announced)
	if err != nil {
		return
	}
	inspector.URL, inspector.Port = endpoint.URL, endpoint.Port
	l.mu.Lock()
	l.held[announced] = true
	delete(l.banners, announced)
	l.mu.Unlock()
	l.spawn(func() { l.attend(announced, inspector) })
	l.spawn(func() {
		select {
		case l.inspectors <- inspector:
		case <-l.open.Done():
		}
	})
}

// spawn runs a task that close will wait for, unless it is too late.
func (l *lobby) spawn(task func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.Err() == nil {
		l.tasks.Go(task)
	}
}

// sleep reports whether the lobby is still open after the time.
func (l *lobby) sleep(duration time.Duration) bool {
	select {
	case <-l.open.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// attend lets a held process go if its debugger never comes, or leaves without doing so.
func (l *lobby) attend(announced string, inspector Inspector) {
	for held := true; held && l.sleep(unattendedHold); {
		l.mu.Lock()
		held = l.held[announced]
		l.mu.Unlock()
		if held && isUnattended(l.open, inspector) {
			l.release(inspector)
			break
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, announced)
}

// isUnattended is false when it cannot be known. A process that we let go would run past its breakpoints.
func isUnattended(ctx context.Context, inspector Inspector) bool {
	_, connections, err := portUse(ctx, inspector.PID, inspector.Port)
	return connections == 0 && err == nil
}

// refuseArrivals makes processes that start from now on run without waiting.
func (l *lobby) refuseArrivals() { _ = os.Remove(filepath.Join(l.dir, settingsFile)) }

func (l *lobby) close() {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	_ = l.mailbox.Close()
	l.tasks.Wait()
	close(l.inspectors)
}
