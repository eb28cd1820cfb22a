//go:build unix

package launch_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

const patience = 60 * time.Second

func TestMain(m *testing.M) {
	launch.RunHelperProcess()
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func receive[T any](tb testing.TB, from <-chan T, what string) T {
	tb.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		tb.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// eventually polls, for the state of other processes, which sends no event.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantError(t *testing.T, err error, code protocol.Code, words ...string) {
	t.Helper()
	failure, ok := errors.AsType[*protocol.Error](err)
	if !ok || failure.Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
	for _, word := range words {
		if !strings.Contains(failure.Message, word) {
			t.Errorf("%q lacks %q", failure.Message, word)
		}
	}
}

func need(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("needs %s: %v", what, err)
	} else if err != nil {
		t.Skipf("needs %s: %v", what, err)
	}
}

func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	need(t, name, err)
	return path
}

// project writes files into a new folder, and returns its real path.
func project(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := must(filepath.EvalSymlinks(tb.TempDir()))(tb)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

// debug does the least that a debugger does: it lets the process go, and leaves when that ends.
func debug(ctx context.Context, url string) {
	conn, err := cdp.Dial(ctx, url)
	if err != nil {
		return
	}
	defer conn.Close()
	conn.Root().Listen(func(event cdp.Event) {
		if event.Method == "NodeRuntime.waitingForDisconnect" {
			conn.Close()
		}
	})
	conn.Root().Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true})
	conn.Root().Send("Runtime.runIfWaitingForDebugger", nil)
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
}

// run is a launched program, with what it has announced and written.
type run struct {
	*launch.Program
	t *testing.T

	mu         sync.Mutex
	output     []launch.Output
	inspectors []launch.Inspector
}

// startHeld launches a program and leaves its processes waiting.
func startHeld(t *testing.T, spec launch.NodeSpec) *run {
	t.Helper()
	r := &run{t: t}
	spec.Output = func(output launch.Output) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.output = append(r.output, output)
	}
	r.Program = must(launch.StartNode(t.Context(), spec))(t)
	t.Cleanup(func() { r.Stop(t.Context()) })
	return r
}

// start launches a program and debugs each of its processes.
func start(t *testing.T, spec launch.NodeSpec) *run {
	t.Helper()
	r := startHeld(t, spec)
	go func() {
		for inspector := range r.Inspectors() {
			r.mu.Lock()
			r.inspectors = append(r.inspectors, inspector)
			r.mu.Unlock()
			go debug(t.Context(), inspector.URL)
		}
	}()
	return r
}

func (r *run) textWhere(keep func(launch.Output) bool) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text strings.Builder
	for _, output := range r.output {
		if keep(output) {
			text.WriteString(output.Text)
		}
	}
	return text.String()
}

func (r *run) text(stream string) string {
	return r.textWhere(func(output launch.Output) bool { return output.Stream == stream })
}

func (r *run) seen() []launch.Inspector {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inspectors
}

// scripts returns the base name of each announced script, in order.
func (r *run) scripts() string {
	var names []string
	for _, inspector := range r.seen() {
		if inspector.Script != "" {
			names = append(names, filepath.Base(inspector.Script))
		}
	}
	return strings.Join(names, " ")
}

func (r *run) wantExit(code int) {
	r.t.Helper()
	receive(r.t, r.Done(), "the program's end")
	if r.ExitCode() != code {
		r.t.Fatalf("exit code %d, want %d\n%s%s", r.ExitCode(), code, r.text("stdout"), r.text("stderr"))
	}
}

func (r *run) wantOutput(stdout, stderr string) {
	r.t.Helper()
	want(r.t, "stdout", r.text("stdout"), stdout)
	want(r.t, "stderr", r.text("stderr"), stderr)
}

func (r *run) awaitOutput(text string) {
	r.t.Helper()
	eventually(r.t, "the program prints "+text, func() bool { return strings.Contains(r.text("stdout"), text) })
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s is %#v, want %#v", what, got, wanted)
	}
}
