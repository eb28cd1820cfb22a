package debugtest

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"stepgate/internal/batch"
)

// Process is a program that a test started.
type Process struct {
	PID   int
	Stdin io.WriteCloser

	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr *stream
	// both interleaves stdout and stderr.
	both   *stream
	exited chan struct{}
	family family
}

// Start runs "node", or a program from node_modules/.bin or PATH. It and its
// descendants are killed when the test ends.
func (p *Project) Start(command string, args ...string) *Process {
	p.t.Helper()
	process := p.start(command, args)
	p.t.Cleanup(func() {
		process.family.kill()
		<-process.exited
	})
	return process
}

// StartNode runs Node without an inspector. SIGUSR1 opens one on a free port.
func (p *Project) StartNode(args ...string) *Process {
	p.t.Helper()
	return p.Start("node", append([]string{"--inspect-port=0"}, args...)...)
}

// Run runs a program that must succeed, and returns its standard output.
func (p *Project) Run(command string, args ...string) string {
	p.t.Helper()
	process := p.Start(command, args...)
	process.WantExit(0)
	return process.Stdout()
}

var crashReport = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: )|runtime/panic\.go`)

// Stepgate runs the binary under test. When the test ends it is interrupted,
// and must then exit and leave no process behind.
func (p *Project) Stepgate(args ...string) *Process {
	p.t.Helper()
	process := p.start(Binary(p.t), args)
	p.t.Cleanup(func() {
		defer process.family.kill()
		process.family.alive()
		process.Stdin.Close()
		if process.cmd.Process.Signal(os.Interrupt) != nil {
			_ = process.cmd.Process.Kill() // It has ended, or this is Windows.
		}
		select {
		case <-process.exited:
			process.WantNothingLeft()
		case <-time.After(Patience / 3):
			p.t.Error("stepgate did not exit when interrupted")
			process.dumpGoroutines()
		}
		if stderr := process.Stderr(); crashReport.MatchString(stderr) {
			p.t.Errorf("stepgate panicked or raced:\n%s", stderr)
		} else if p.t.Failed() && stderr != "" {
			p.t.Logf("stepgate's stderr:\n%s", stderr)
		}
	})
	return process
}

func (p *Project) start(command string, args []string) *Process {
	p.t.Helper()
	if command == "node" {
		command = p.Node.Path
	} else if tool, err := exec.LookPath(filepath.Join(Root(), "testdata", "node_modules", ".bin", command)); err == nil {
		command = tool
	}
	cmd := exec.Command(command, args...)
	process := &Process{
		t: p.t, cmd: cmd, stdout: newStream(), stderr: newStream(), both: newStream(), exited: make(chan struct{}),
		family: newFamily(),
	}
	cmd.Dir = p.Dir
	cmd.Env = append(append(cmd.Environ(),
		process.family.mark,
		"PATH="+filepath.Dir(p.Node.Path)+string(os.PathListSeparator)+os.Getenv("PATH"),
		"TMPDIR="+p.Temp, "TMP="+p.Temp, "TEMP="+p.Temp,
		"STEPGATE_SESSIONS_DIR="+p.SessionsDir(),
		"STEPGATE_DAP_TRANSCRIPT="+p.checkedTranscript(),
		// A binary with the race detector otherwise sleeps for a second as it exits.
		"GORACE=atexit_sleep_ms=0",
		"NO_COLOR=1", "NEXT_TELEMETRY_DISABLED=1", "npm_config_update_notifier=false",
		"ASTRO_TELEMETRY_DISABLED=1", "ASTRO_DISABLE_UPDATE_CHECK=true",
	), p.Env...)
	must(p.t, batch.Prepare(cmd))
	cmd.Stdout = io.MultiWriter(process.stdout, process.both)
	cmd.Stderr = io.MultiWriter(process.stderr, process.both)
	// A descendant may hold the pipes open after the process has gone.
	cmd.WaitDelay = 5 * time.Second

	var err error
	process.Stdin, err = cmd.StdinPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	process.PID = cmd.Process.Pid
	process.family.add(process.PID)
	go func() {
		_ = cmd.Wait() // Wait reports the outcome from ProcessState.
		process.stdout.close()
		process.stderr.close()
		process.both.close()
		close(process.exited)
	}()
	return process
}

// Stdout returns what the process has written to its standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has written to its standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Conn joins the process's standard input and output.
func (p *Process) Conn() io.ReadWriteCloser {
	return struct {
		io.Reader
		io.WriteCloser
	}{&streamReader{stream: p.stdout}, p.Stdin}
}

// WaitOutput waits until either stream has matched a regular expression, and
// returns its last group, or the whole match.
func (p *Process) WaitOutput(pattern string) string {
	p.t.Helper()
	expression, timeout := regexp.MustCompile(pattern), time.After(Patience)
	for {
		data, closed, changed := p.both.state()
		if match := expression.FindSubmatch(data); match != nil {
			return string(match[len(match)-1])
		}
		if closed {
			p.t.Fatalf("%s ended without printing %q:\n%s", p, pattern, data)
		}
		select {
		case <-changed:
		case <-timeout:
			p.t.Fatalf("%s has not printed %q:\n%s", p, pattern, data)
		}
	}
}

// Inspector waits for the banner of a Node that has opened its inspector.
func (p *Process) Inspector() (url string, port int) {
	p.t.Helper()
	url = p.WaitOutput(`Debugger listening on (ws://\S+)\s`)
	port, err := strconv.Atoi(p.WaitOutput(`Debugger listening on ws://\S+:(\d+)/`))
	must(p.t, err)
	return url, port
}

// Signal sends a signal to the process alone. On Windows, any but os.Kill skips the rest of the test.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if signal != os.Kill {
		NeedUnix(p.t, "signals")
	}
	// Descendants are known by their parent only while it lives.
	p.family.alive()
	must(p.t, p.cmd.Process.Signal(signal))
}

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool { return Alive(p.PID) }

// Wait returns the process's exit code, which is -1 after a fatal signal.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s has not exited:\n%s", p, p.both)
	}
	return p.cmd.ProcessState.ExitCode()
}

// WantExit waits for the process to exit with a code.
func (p *Process) WantExit(code int) {
	p.t.Helper()
	if got := p.Wait(); got != code {
		p.t.Fatalf("%s exited with %d, want %d:\n%s", p, got, code, p.both)
	}
}

// WantNothingLeft waits for the process and all of its descendants to end.
func (p *Process) WantNothingLeft() {
	p.t.Helper()
	if poll(Patience/3, func() bool { return len(p.family.alive()) == 0 }) {
		return
	}
	for _, member := range p.family.alive() {
		command, _ := member.Cmdline()
		p.t.Errorf("%s left process %d behind: %.200s", p, member.Pid, command)
	}
}

// String returns the process's command line.
func (p *Process) String() string {
	return strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args[1:]...), " ")
}
