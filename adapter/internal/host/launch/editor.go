package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"stepgate/adapter/protocol"
)

const (
	// terminalStartTimeout bounds the wait for an editor's terminal, whose shell may be slow to start.
	terminalStartTimeout = 30 * time.Second
	// wrapperPoll is how often we look whether the wrapper was killed before it could report.
	wrapperPoll = 500 * time.Millisecond
)

// wrapperReport is sent twice: when the command has started or failed to, and when it has ended.
type wrapperReport struct {
	Failure    *protocol.Error `json:"failure,omitempty"`
	PID        int             `json:"pid,omitempty"`
	WrapperPID int             `json:"wrapperPid,omitempty"`
	ExitCode   int             `json:"exitCode,omitempty"`
}

// startInEditor has the editor run the command under our own executable. That
// wrapper learns the exit code, drops the banners, and keeps our NODE_OPTIONS
// out of the terminal's shell, where it would outlive the bootloader.
func (p *Program) startInEditor(ctx context.Context, spec NodeSpec) error {
	self, err := os.Executable()
	if err == nil {
		executable := spec.Executable
		if executable == "" {
			executable = "node"
		}
		err = spec.RunInTerminal(ctx, append([]string{self, terminalFlag, p.scratch.dir, executable}, spec.Args...), spec.Dir, spec.Env)
	}
	if err != nil {
		return protocol.Errorf(protocol.CodeLaunchFailed, `the editor did not start the program in a terminal: %v. Set "console" to "internalConsole".`, err)
	}
	select {
	case started := <-p.lobby.reports:
		if started.Failure != nil {
			return started.Failure
		}
		p.pid = started.PID
		p.tree.adopt(started.PID)
		go func() { p.finish(p.awaitWrapper(started)) }()
		return nil
	case <-ctx.Done():
		return interrupted(ctx, "the editor's terminal started the program")
	case <-time.After(terminalStartTimeout):
		return protocol.Errorf(protocol.CodeLaunchFailed, `the editor's terminal did not start the program within %v. Look at that terminal, or set "console" to "internalConsole".`, terminalStartTimeout)
	}
}

func (p *Program) awaitWrapper(started wrapperReport) int {
	// The last round leaves time for a report that was sent just before the wrapper ended.
	for gone := false; ; gone = !isAlive(started.WrapperPID) && !isAlive(started.PID) {
		select {
		case ended := <-p.lobby.reports:
			return ended.ExitCode
		case <-p.lobby.open.Done():
			return UnknownExitCode
		case <-time.After(wrapperPoll):
			if gone {
				return UnknownExitCode
			}
		}
	}
}

// runWrapper runs a command in an editor's terminal for the launch that owns
// scratchDir, and returns its exit code.
func runWrapper(scratchDir, executable string, args []string) int {
	mailbox, err := openMailbox(filepath.Join(scratchDir, mailboxFile))
	if err != nil {
		fmt.Fprintln(os.Stderr, "stepgate: this debug session has ended. Start a new one from the editor.")
		return 1
	}
	defer mailbox.Close()
	send := func(message letter) {
		if line, err := json.Marshal(message); err == nil {
			_, _ = fmt.Fprintf(mailbox, "\n%s\n", line)
		}
	}
	code, err := wrap(scratchDir, executable, args, send)
	report := wrapperReport{ExitCode: code}
	if err != nil {
		report.Failure = &protocol.Error{Code: protocol.CodeLaunchFailed, Message: err.Error()}
		errors.As(err, &report.Failure)
		fmt.Fprintln(os.Stderr, "stepgate:", report.Failure.Message)
	}
	send(letter{Wrapper: &report})
	return code
}

func wrap(scratchDir, executable string, args []string, send func(letter)) (code int, err error) {
	dir, err := workingDir("")
	if err != nil {
		return 1, err
	}
	cmd, err := nodeCommand(executable, args, dir, os.Environ(), scratchDir, send)
	if err != nil {
		return 1, err
	}
	var deno atomic.Bool
	deno.Store(strings.Contains(environment(cmd.Env).get("NODE_OPTIONS"), denoHold))
	stderr, err := openOutlet(&decoder{
		marker:  []byte(newMarker()),
		emit:    func(data []byte, _ bool) { _, _ = os.Stderr.Write(data) },
		banners: bannerFilter{launch: filepath.Base(scratchDir), post: send, deno: &deno},
	})
	if err != nil {
		return 1, err
	}
	if err := addBootloaderPipe(scratchDir, stderr.write); err != nil {
		return 1, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, stderr.write

	// The terminal sends its signals to the command as well, so only SIGTERM is passed on.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGTERM)
	if err := startWrapped(scratchDir, cmd); err != nil {
		return 1, startError(cmd, err)
	}
	go func() {
		for received := range signals {
			if received == syscall.SIGTERM {
				_ = cmd.Process.Signal(received)
			}
		}
	}()
	send(letter{Wrapper: &wrapperReport{PID: cmd.Process.Pid, WrapperPID: os.Getpid()}})
	_ = cmd.Wait()
	stderr.drain()
	return exitCode(cmd.ProcessState), nil
}
