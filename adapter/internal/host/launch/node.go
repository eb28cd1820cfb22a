package launch

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/protocol"
)

// stopGrace is how long a program has between SIGTERM and SIGKILL.
const stopGrace = 2 * time.Second

// UnknownExitCode is the exit code of a program that still runs, or whose
// terminal was killed before it could report.
const UnknownExitCode = -1

// NodeSpec says what to launch.
type NodeSpec struct {
	// Executable is a path, or a name in node_modules/.bin of Dir or its
	// parents, or on PATH. Empty means node.
	Executable string
	Args       []string
	Dir        string
	// Env goes over our own environment. A nil value removes the variable.
	Env map[string]*string
	// InspectPort is the port of the first Node process. Zero means a free one.
	InspectPort int
	// Prepare, if set, may change the spec once the launch has its temporary folder, which is removed with it.
	Prepare func(spec *NodeSpec, scratchDir string) error
	// Guests has the runtimes other than Node that a host looks after, by their makers' names. A sentence
	// says why that one's code is not watched this time, and "" that it is.
	Guests map[string]string
	// Browser, if set, is given the ws:// address of each browser that a Node process starts for a debugger
	// of its own. That process waits until it returns.
	Browser func(ctx context.Context, url string)
	// Sighted has, by the same names, what to call each time that a command is seen to start that runtime.
	// It is given the function that lists the tree's processes, and must not block.
	Sighted map[string]func(members func() []int)
	// NoDebug runs the program without opening any inspector.
	NoDebug bool
	// MarkConsole asks for Output.Echo.
	MarkConsole bool
	// Output gets each stream's output in order. The two streams call it
	// concurrently, and the program waits while it blocks.
	Output func(Output)
	// Stdin is what the program reads, unless that is empty and it has a Terminal.
	Stdin string
	// Terminal, if set, takes the place of Output.
	Terminal *Terminal
	// RunInTerminal, if set, has an editor start the command, and Output gets nothing.
	RunInTerminal func(ctx context.Context, args []string, dir string, env map[string]*string) error
}

// Terminal holds streams that a program uses as its own. A Stdin or Stdout that
// is a file is handed over as it is; Stderr is relayed, to drop the inspector's banners.
type Terminal struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Output is a piece of what a program wrote.
type Output struct {
	// Stream is stdout or stderr.
	Stream string
	// Text is valid UTF-8, and need not end a line.
	Text string
	// Echo says that the global console of a debugged process's main thread
	// wrote this, so that its inspector reports it too.
	Echo bool
}

// Program is a launched command with all its descendants. It must be stopped,
// even when it has ended by itself.
type Program struct {
	scratch *scratch
	tree    *tree
	outlets []*outlet
	lobby   *lobby
	guests  map[string]string
	joined  sync.Map
	// stdin is our end of the pipe that relays a Terminal's input, if one is needed.
	stdin *os.File

	pid      int
	exitCode int
	done     chan struct{}
	stop     sync.Once
}

// StartNode starts a program. ctx bounds the start only.
func StartNode(ctx context.Context, spec NodeSpec) (*Program, error) {
	var err error
	if spec.Dir, err = workingDir(spec.Dir); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, interrupted(ctx, "the program was started")
	}
	if err := checkInspectPort(ctx, spec); err != nil {
		return nil, err
	}
	p := &Program{done: make(chan struct{})}
	if err := p.start(ctx, spec); err != nil {
		p.free(ctx, 0)
		return nil, err
	}
	return p, nil
}

func (p *Program) start(ctx context.Context, spec NodeSpec) (err error) {
	if p.scratch, err = newScratch("node"); err != nil {
		return err
	}
	if p.tree, err = newTree(p.scratch.dir); err != nil {
		return err
	}
	if p.lobby, err = openLobby(ctx, p.scratch.dir, p.tree); err != nil {
		return scratchError(err)
	}
	if spec.Prepare != nil {
		if err := spec.Prepare(&spec, p.scratch.dir); err != nil {
			return err
		}
	}
	p.guests = spec.Guests
	p.lobby.onBrowser.Store(&spec.Browser)
	p.lobby.sighted.Store(&spec.Sighted)
	settings := newBootSettings(p.scratch.dir, spec)
	install := func() error {
		if spec.NoDebug {
			return nil
		}
		return installBootloader(p.scratch.dir, settings)
	}
	if spec.RunInTerminal != nil {
		if err := install(); err != nil {
			return err
		}
		return p.startInEditor(ctx, spec)
	}

	stdin, stdout, stderr, err := p.openStreams(spec, &settings)
	if err != nil {
		return protocol.Errorf(protocol.CodeLaunchFailed, "cannot open pipes to the program: %v. Close other sessions, or raise the limit on open files.", err)
	}
	if p.stdin != nil {
		defer stdin.Close()
	}
	if err := install(); err != nil {
		return err
	}
	cmd, err := nodeCommand(spec.Executable, spec.Args, spec.Dir, environment(os.Environ()).changed(spec.Env), p.scratch.dir, p.lobby.receive)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if stdin != nil {
		cmd.Stdin = stdin
	}
	if err := p.tree.start(cmd, spec.Terminal != nil); err != nil {
		return startError(cmd, err)
	}
	p.pid = cmd.Process.Pid
	go p.await(cmd)
	return nil
}

// openStreams returns the program's ends of its standard streams. stdin may be nil.
func (p *Program) openStreams(spec NodeSpec, settings *bootSettings) (stdin, stdout, stderr *os.File, err error) {
	open := func(stream string, terminal io.Writer) *os.File {
		d := &decoder{marker: []byte(settings.Marker), banners: bannerFilter{launch: settings.Launch, post: p.lobby.receive, deno: &p.lobby.expectsDeno}, emit: func([]byte, bool) {}}
		if terminal != nil {
			d.emit = func(data []byte, _ bool) { _, _ = terminal.Write(data) }
		} else if spec.Output != nil {
			d.wholeRunes = true
			d.emit = func(data []byte, echo bool) {
				spec.Output(Output{Stream: stream, Text: strings.ToValidUTF8(string(data), "\uFFFD"), Echo: echo})
			}
		}
		o, openErr := openOutlet(d)
		if openErr != nil {
			err = openErr
			return nil
		}
		p.outlets = append(p.outlets, o)
		settings.Pipes = append(settings.Pipes, pipeIdentity(o.write))
		p.lobby.addPipe(o.write)
		return o.write
	}
	var terminal Terminal
	if spec.Terminal != nil {
		terminal = *spec.Terminal
	}
	if spec.Stdin != "" {
		terminal.Stdin = strings.NewReader(spec.Stdin)
	}
	if stdout, _ = terminal.Stdout.(*os.File); stdout == nil {
		stdout = open("stdout", terminal.Stdout)
	}
	stderr = open("stderr", terminal.Stderr)
	if stdin, _ = terminal.Stdin.(*os.File); stdin == nil && terminal.Stdin != nil && err == nil {
		if stdin, p.stdin, err = os.Pipe(); err == nil {
			go func() {
				_, _ = io.Copy(p.stdin, terminal.Stdin)
				_ = p.stdin.Close()
			}()
		}
	}
	return stdin, stdout, stderr, err
}

func (p *Program) await(cmd *exec.Cmd) {
	_ = cmd.Wait()
	for _, o := range p.outlets {
		o.drain()
	}
	p.finish(exitCode(cmd.ProcessState))
}

func (p *Program) finish(code int) {
	p.exitCode = code
	close(p.done)
}

// PID returns the id of the root process.
func (p *Program) PID() int { return p.pid }

// Inspectors yields each Node process of the tree, held before any of its code
// has run, until it is sent Runtime.runIfWaitingForDebugger. One that nobody is
// connected to is let go after some seconds. Stop closes the channel.
func (p *Program) Inspectors() <-chan Inspector { return p.lobby.inspectors }

// Undebugged returns a sentence on a process that runs without a debugger, and
// on what it needs to get one. It is empty if we know of none.
func (p *Program) Undebugged() string {
	if command := p.lobby.restricted.Load(); command != nil {
		return explainRestricted(*command)
	}
	if p.lobby.unheldDeno.Load() {
		return unheldDeno
	}
	runtime := p.otherRuntime()
	if _, joined := p.joined.Load(runtime); joined {
		return ""
	}
	return p.guests[runtime]
}

// Joined notes that a process of another runtime has got its debugger.
func (p *Program) Joined(runtime string) { p.joined.Store(runtime, true) }

// Scratch is where the processes of a launch can leave files for us.
type Scratch struct {
	Dir string `json:"dir"`
	// Alive is a file that is removed when the launch ends. A process that waits for us gives up then.
	Alive string `json:"alive"`
}

// Scratch returns the zero value for a program that is not debugged.
func (p *Program) Scratch() Scratch {
	if p.lobby == nil {
		return Scratch{}
	}
	return Scratch{p.lobby.dir, filepath.Join(p.lobby.dir, settingsFile)}
}

// Done is closed when the root process has exited and its output has been
// delivered. Its descendants may still run.
func (p *Program) Done() <-chan struct{} { return p.done }

// ExitCode returns the root's exit code, or 128 plus the signal that ended it.
func (p *Program) ExitCode() int {
	select {
	case <-p.done:
		return p.exitCode
	default:
		return UnknownExitCode
	}
}

// Stop sends the whole tree SIGTERM, and SIGKILL after two seconds or when ctx
// ends. It returns when the tree is gone and everything is freed. Close the
// connections to the inspectors first: a process that handles SIGTERM cannot
// exit while a debugger holds it.
func (p *Program) Stop(ctx context.Context) {
	p.stop.Do(func() {
		// This is the last chance to see one, and a client may ask afterwards.
		p.otherRuntime()
		p.free(ctx, stopGrace)
		select {
		case <-p.done:
		case <-time.After(killWait):
		}
	})
}

// free ends and releases whatever start got as far as creating.
func (p *Program) free(ctx context.Context, grace time.Duration) {
	if p.lobby != nil {
		p.lobby.refuseArrivals()
	}
	if p.tree != nil {
		p.tree.end(ctx, grace)
		defer p.tree.close()
	}
	if p.pid != 0 {
		select {
		case <-p.done:
		case <-time.After(lastOutputWait):
		}
	}
	for _, o := range p.outlets {
		o.close()
	}
	if p.stdin != nil {
		_ = p.stdin.Close()
	}
	if p.lobby != nil {
		p.lobby.close()
	}
	if p.scratch != nil {
		p.scratch.remove()
	}
}

// interrupted is the failure of a wait that ctx ended before something happened.
func interrupted(ctx context.Context, happened string) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return protocol.Errorf(protocol.CodeCancelled, "cancelled before %s.", happened)
	}
	return protocol.Errorf(protocol.CodeLaunchFailed, "time ran out before %s. Try again with a longer timeout.", happened)
}
