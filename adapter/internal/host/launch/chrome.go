package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

const (
	// browserStartTimeout bounds a browser's start, which a cold disk can make slow.
	browserStartTimeout = 45 * time.Second
	// browserLogBytes is how much of the end of a browser's stderr is kept, to explain a failed start.
	browserLogBytes = 2000
	// maxBrowserTempDir is the longest TMPDIR under which the path of Chrome's
	// singleton socket still fits a socket address. Chrome aborts on a longer one.
	maxBrowserTempDir = 58
)

// quietFlags keep a browser from prompting and from going online by itself.
var quietFlags = []string{
	"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen",
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
	"--disable-default-apps", "--disable-domain-reliability", "--disable-client-side-phishing-detection",
	"--disable-breakpad", "--metrics-recording-only", "--no-pings",
	"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying," +
		// These load two hidden pages at every start, at a cost of seconds of CPU.
		"WebUIOmniboxPopup,WebUIOmniboxAimPopup",
	// Two services go online despite those. Chrome refuses port 1 without connecting.
	"--gaia-url=https://off.localhost:1", "--component-updater=url-source=https://off.localhost:1",
	// A page that is behind another window, or stands at a breakpoint, is not idle or hung.
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
	"--disable-renderer-backgrounding", "--disable-hang-monitor",
}

var sandboxComplaint = regexp.MustCompile(`(?i)sandbox|new namespace`)

// ChromeSpec says which browser to launch, and how.
type ChromeSpec struct {
	// Executable is looked up with FindChrome.
	Executable string
	// Args follow our own flags, and so override them.
	Args     []string
	Headless bool
	// UserDataDir is a profile to use and keep. Empty means a temporary one.
	UserDataDir string
	// Sandbox, if nil, follows STEPGATE_SANDBOX or CDP_SANDBOX, and else is on unless we are root.
	Sandbox *bool
}

// Browser is a launched browser. It must be stopped, even when it has ended by itself.
type Browser struct {
	// Note tells the user where the launch differs from what was asked. It is mostly empty.
	Note string

	scratch *scratch
	tree    *tree
	stderr  *outlet
	conn    *cdp.Conn
	// keepsProfile says that the profile is the user's, and must be closed in good order.
	keepsProfile bool

	pid  int
	done chan struct{}
	stop sync.Once

	mu  sync.Mutex
	log []byte
	// blamedSandbox outlasts the log, from which a stack trace can push the complaint.
	blamedSandbox bool
	port          portNews
}

// StartChrome starts a browser on about:blank, and returns once it answers. ctx bounds the start only.
func StartChrome(ctx context.Context, spec ChromeSpec) (*Browser, error) {
	executable, err := FindChrome(spec.Executable)
	if err != nil {
		return nil, err
	}
	ClearStale()
	b := &Browser{done: make(chan struct{}), keepsProfile: spec.UserDataDir != ""}
	if !spec.Headless && runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		spec.Headless = true
		b.Note = "There is no display (DISPLAY and WAYLAND_DISPLAY are not set), so the browser runs headless."
	}
	if err := b.start(ctx, executable, spec); err != nil {
		b.free(ctx)
		return nil, err
	}
	return b, nil
}

func (b *Browser) start(ctx context.Context, executable string, spec ChromeSpec) (err error) {
	if b.scratch, err = newScratch("chrome"); err != nil {
		return err
	}
	if b.tree, err = newTree(b.scratch.dir); err != nil {
		return err
	}
	profile := filepath.Join(b.scratch.dir, "profile")
	if b.keepsProfile {
		if profile, err = filepath.Abs(spec.UserDataDir); err == nil {
			err = os.MkdirAll(profile, 0o700)
		}
		if err != nil {
			return protocol.Errorf(protocol.CodeLaunchFailed, "cannot use %s as a profile: %v. Check user_data_dir.", spec.UserDataDir, err)
		}
	}
	cmd := exec.Command(executable, browserArgs(spec, profile)...)
	env := environment(os.Environ()).marked(b.scratch.dir)
	if len(b.scratch.dir) <= maxBrowserTempDir {
		// Whatever a killed browser leaves behind then goes with the scratch folder.
		env = env.with("TMPDIR", b.scratch.dir)
	}
	cmd.Env = env
	if b.stderr, err = openOutlet(&decoder{marker: []byte(newMarker()), emit: b.record, banners: bannerFilter{post: func(letter) {}}}); err != nil {
		return startError(cmd, err)
	}
	cmd.Stderr = b.stderr.write

	starting, cancel := context.WithTimeout(ctx, browserStartTimeout)
	defer cancel()
	b.conn, err = b.connect(starting, cmd, func() error {
		if err := b.tree.start(cmd, false); err != nil {
			return err
		}
		b.pid = cmd.Process.Pid
		go func() {
			_ = cmd.Wait()
			b.stderr.drain()
			close(b.done)
			cancel()
		}()
		return nil
	})
	if b.pid == 0 {
		return startError(cmd, err)
	}
	if err == nil {
		err = b.conn.Root().Call(starting, "Browser.getVersion", nil, nil)
	}
	if err != nil {
		return b.explain(ctx, cmd, spec)
	}
	return nil
}

func browserArgs(spec ChromeSpec, profile string) []string {
	args := append(slices.Concat(quietFlags, debuggingFlags), "--user-data-dir="+profile)
	if spec.UserDataDir == "" {
		// A profile that is thrown away need not ask for the system's keyring.
		args = append(args, "--password-store=basic", "--use-mock-keychain")
	}
	if spec.Headless {
		args = append(args, "--headless", "--disable-gpu", "--mute-audio")
	}
	if !wantsSandbox(spec) {
		args = append(args, "--no-sandbox")
	}
	return append(append(args, spec.Args...), "about:blank")
}

func wantsSandbox(spec ChromeSpec) bool {
	if spec.Sandbox != nil {
		return *spec.Sandbox
	}
	switch strings.ToLower(strings.TrimSpace(cmp.Or(os.Getenv("STEPGATE_SANDBOX"), os.Getenv("CDP_SANDBOX")))) {
	case "1", "true", "yes", "on":
		return true
	case "0", "false", "no", "off":
		return false
	}
	return os.Geteuid() != 0
}

func (b *Browser) record(data []byte, _ bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.log = append(b.log, data...)
	b.port.read(b.log)
	b.log = slices.Delete(b.log, 0, max(len(b.log)-browserLogBytes, 0))
	b.blamedSandbox = b.blamedSandbox || sandboxComplaint.Match(data)
}

// explain says why a browser that was started does not answer.
func (b *Browser) explain(ctx context.Context, cmd *exec.Cmd, spec ChromeSpec) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return interrupted(ctx, "the browser answered")
	}
	what := "did not answer in time"
	select {
	case <-b.done:
		what = fmt.Sprintf("exited with code %d before it answered", exitCode(cmd.ProcessState))
	case <-time.After(lastOutputWait):
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	next := "Check that it is Chrome, Chromium or Edge and starts from a terminal, or name another in chrome_path."
	switch {
	case b.blamedSandbox && wantsSandbox(spec):
		next = "This system cannot give it a sandbox (as root, or without user namespaces). For pages that you trust, pass sandbox: false or set STEPGATE_SANDBOX=false."
	case b.port.failed:
		what, next = "could not open its debugging port", "Choose another port, or leave it out to get a free one."
	case b.keepsProfile:
		next = "If another browser is using " + spec.UserDataDir + ", close that one or leave user_data_dir out. Chrome also refuses to be debugged in its default profile."
	}
	if log := strings.TrimSpace(strings.ToValidUTF8(string(b.log), "")); log != "" {
		next += " It printed:\n" + log
	}
	return protocol.Errorf(protocol.CodeLaunchFailed, "the browser %s %s. %s", cmd.Path, what, next)
}

// Conn returns the browser-wide connection. Closing it ends the browser, except on Windows.
func (b *Browser) Conn() *cdp.Conn { return b.conn }

// PID returns the id of the browser's main process.
func (b *Browser) PID() int { return b.pid }

// Done is closed when the browser's main process has exited.
func (b *Browser) Done() <-chan struct{} { return b.done }

// Stop ends the browser and removes a temporary profile. A profile of the
// user's gets two seconds, or until ctx ends, to be written out.
func (b *Browser) Stop(ctx context.Context) {
	b.stop.Do(func() {
		if b.keepsProfile {
			b.conn.Root().Send("Browser.close", nil)
			select {
			case <-b.done:
			case <-ctx.Done():
			case <-time.After(stopGrace):
			}
		}
		b.free(ctx)
	})
}

// free ends and releases whatever start got as far as creating.
func (b *Browser) free(ctx context.Context) {
	if b.tree != nil {
		b.tree.end(ctx, 0)
		defer b.tree.close()
	}
	if b.conn != nil {
		b.conn.Close()
	}
	if b.pid != 0 {
		select {
		case <-b.done:
		case <-time.After(killWait):
		}
	}
	if b.stderr != nil {
		b.stderr.close()
	}
	if b.scratch != nil {
		b.scratch.remove()
	}
}
