//go:build unix

package launch_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// server prints its port, and then for each line of input the connections that it has had.
const server = `
	let connections = 0;
	const server = require("net").createServer(() => connections++);
	server.listen(0, "127.0.0.1", () => setImmediate(() => console.log(server.address().port)));
	process.stdin.on("data", () => setImmediate(() => console.log(connections)));`

// outsider is a process that stepgate did not launch.
type outsider struct {
	pid int
	// port is the first line that it printed.
	port int
	ask  func() string
}

func startOutsider(t *testing.T, cmd *exec.Cmd) outsider {
	t.Helper()
	stdin, stdout := must(cmd.StdinPipe())(t), bufio.NewReader(must(cmd.StdoutPipe())(t))
	need(t, "to start "+cmd.Path, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	line := func() string { return strings.TrimSpace(must(stdout.ReadString('\n'))(t)) }
	return outsider{pid: cmd.Process.Pid, port: must(strconv.Atoi(line()))(t), ask: func() string {
		must(fmt.Fprintln(stdin))(t)
		return line()
	}}
}

func startServer(t *testing.T, source string, flags ...string) outsider {
	t.Helper()
	return startOutsider(t, exec.CommandContext(t.Context(), "node", append(flags, "-e", source)...))
}

func openByPID(t *testing.T, pid int, timeout time.Duration) (endpoint launch.Endpoint, opened bool, err error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	err = launch.OpenByPID(ctx, pid, func(found launch.Endpoint) error {
		endpoint = found
		return nil
	})
	return endpoint, launch.OpenedIn(endpoint) == pid, err
}

func wantInspectorOf(t *testing.T, endpoint launch.Endpoint, pid int) {
	t.Helper()
	conn := must(cdp.Dial(t.Context(), endpoint.URL))(t)
	defer conn.Close()
	var answer struct{ Result struct{ Value int } }
	want(t, "the error", conn.Root().Call(t.Context(), "Runtime.evaluate", cdp.Params{"expression": "process.pid"}, &answer), nil)
	want(t, "the inspector's process", answer.Result.Value, pid)
}

func TestOpenByPID(t *testing.T) {
	for name, c := range map[string]struct {
		source, flag string
		opened       bool
	}{
		"closed":            {server, "--inspect-port=0", true},
		"renamed":           {`process.title = "shop";` + server, "--inspect-port=0", true},
		"opened by a flag":  {server, "--inspect=0", false},
		"opened by itself":  {`require("inspector").open(0);` + server, "--inspect-port=0", false},
		"owns SIGUSR1, too": {`process.on("SIGUSR1", () => process.exit());` + server, "--inspect=0", false},
	} {
		t.Run(name, func(t *testing.T) {
			program := startServer(t, c.source, c.flag)
			for range 2 {
				endpoint, opened, err := openByPID(t, program.pid, patience)
				want(t, "the error", err, nil)
				want(t, "opened by a stepgate", opened, c.opened)
				wantInspectorOf(t, endpoint, program.pid)
			}
			if connections := program.ask(); runtime.GOOS == "linux" {
				want(t, "the connections to the program's own server", connections, "0")
			}
		})
	}
}

func TestOpenByPIDReachesAProgramThatSpins(t *testing.T) {
	program := startServer(t, `require("fs").writeSync(1, "0\n"); for (;;);`, "--inspect-port=0")
	endpoint, _, err := openByPID(t, program.pid, patience)
	want(t, "the error", err, nil)
	wantInspectorOf(t, endpoint, program.pid)
}

func TestOpenByPIDNamesWhoHoldsThePort(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	holder := startServer(t, server, fmt.Sprintf("--inspect=%d", port))
	program := startServer(t, server, fmt.Sprintf("--inspect-port=%d", port))
	_, _, err := openByPID(t, program.pid, patience)
	wantError(t, err, protocol.CodeAttachFailed, fmt.Sprintf("process %d (", holder.pid), fmt.Sprintf("port %d", port))
	want(t, "the connections to the program's own server", program.ask(), "0")
}

func TestOpenByPIDGivesUpOnAProgramThatOwnsTheSignal(t *testing.T) {
	t.Parallel()
	program := startServer(t, `process.on("SIGUSR1", () => {});`+server, "--inspect-port=0")
	_, _, err := openByPID(t, program.pid, 2*time.Second)
	wantError(t, err, protocol.CodeAttachFailed, "SIGUSR1")
	want(t, "the program running", isRunning(program.pid), true)
}

func TestOpenByPIDLeavesOthersAlone(t *testing.T) {
	t.Parallel()
	shell := func(path string) *exec.Cmd {
		return exec.CommandContext(t.Context(), path, "-c", "echo 0; while read -r _; do echo alive; done")
	}
	refused := func(t *testing.T, cmd *exec.Cmd, code protocol.Code, word string) {
		t.Helper()
		program := startOutsider(t, cmd)
		_, _, err := openByPID(t, program.pid, patience)
		wantError(t, err, code, word)
		want(t, "its answer", program.ask(), "alive")
	}
	t.Run("not Node", func(t *testing.T) { refused(t, shell("sh"), protocol.CodeNotNode, "not Node") })
	t.Run("only named node", func(t *testing.T) {
		dir := project(t, map[string]string{"node": string(must(os.ReadFile(needProgram(t, "dash")))(t))})
		refused(t, shell(filepath.Join(dir, "node")), protocol.CodeAttachFailed, "would kill it")
	})
	if os.Geteuid() == 0 {
		t.Run("another user's, as root", func(t *testing.T) {
			cmd := shell("sh")
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			refused(t, cmd, protocol.CodeOtherUser, "another user")
		})
	}
	dead := exec.CommandContext(t.Context(), "true")
	want(t, "the error", dead.Run(), nil)
	for pid, code := range map[int]protocol.Code{
		dead.Process.Pid: protocol.CodeProcessNotFound, os.Getpid(): protocol.CodeNotNode, 0: protocol.CodeInvalidArg,
	} {
		_, _, err := openByPID(t, pid, patience)
		wantError(t, err, code, "list_processes")
	}
}

func TestProcesses(t *testing.T) {
	dir, port := project(t, map[string]string{"shop.js": server}), freePort(t)
	cmd := exec.CommandContext(t.Context(), "node", fmt.Sprintf("--inspect=%d", port), "shop.js")
	cmd.Dir = dir
	program := startOutsider(t, cmd)
	list := must(launch.Processes(t.Context()))(t)
	at := slices.IndexFunc(list, func(p protocol.Process) bool { return p.PID == program.pid })
	if at < 0 {
		t.Fatalf("%d is not in %v", program.pid, list)
	}
	want(t, "the process", fmt.Sprint(list[at]), fmt.Sprint(protocol.Process{
		PID: program.pid, Command: strings.Join(cmd.Args, " "), Cwd: dir, Ports: []int{program.port}, InspectorPort: port,
	}))
	want(t, "stepgate listed", slices.ContainsFunc(list, func(p protocol.Process) bool { return p.PID == os.Getpid() }), false)
	want(t, "the connections to the program's own server", program.ask(), "0")
}

func TestFindNode(t *testing.T) {
	port := freePort(t)
	program := startServer(t, server, fmt.Sprintf("--inspect=%d", port))
	for _, host := range []string{"", "127.0.0.1", "LocalHost"} {
		wantInspectorOf(t, must(launch.FindNode(t.Context(), host, port, false))(t), program.pid)
	}
	_, err := launch.FindBrowser(t.Context(), "", port, false)
	wantError(t, err, protocol.CodeAttachFailed, "attach_node")
	_, err = launch.FindNode(t.Context(), "", freePort(t), false)
	wantError(t, err, protocol.CodeAttachFailed, "nothing is listening", "--inspect=")
	_, err = launch.FindNode(t.Context(), "", 0, false)
	wantError(t, err, protocol.CodeInvalidArg)
}

func TestFindNodeOnOtherServers(t *testing.T) {
	serve := func(handler http.HandlerFunc) int {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.Listener.Addr().(*net.TCPAddr).Port
	}
	answering := func(body string) int {
		return serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, body) })
	}
	forwarded := answering(`[{"type": "node", "webSocketDebuggerUrl": "ws://container.invalid:1/abc"}]`)
	want(t, "the URL", must(launch.FindNode(t.Context(), "", forwarded, false))(t).URL, fmt.Sprintf("ws://127.0.0.1:%d/abc", forwarded))

	for word, port := range map[string]int{
		"not an inspector's": answering("<html>"),
		"no Node process":    answering("[]"),
		"no WebSocket URL":   answering(`[{"type": "node"}]`),
		"status 404":         serve(http.NotFound),
		"status 302":         serve(http.RedirectHandler(fmt.Sprintf("http://127.0.0.1:%d/json/list", forwarded), http.StatusFound).ServeHTTP),
	} {
		_, err := launch.FindNode(t.Context(), "", port, false)
		wantError(t, err, protocol.CodeAttachFailed, word)
	}

	_, silent := listen(t)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := launch.FindNode(ctx, "", silent, false)
	wantError(t, err, protocol.CodeAttachFailed, "did not answer")
}

func TestHostsAndURLs(t *testing.T) {
	for _, host := range []string{"localhost", "127.0.0.1", "127.9.9.9", "::1", "[::1]", "::ffff:127.0.0.1"} {
		want(t, host+" remote", must(launch.CheckHost(host, false))(t), false)
	}
	for _, host := range []string{"192.0.2.1", "0.0.0.0", "localhost.invalid", "127.0.0.1.invalid", "2001:db8::1"} {
		_, err := launch.CheckHost(host, false)
		wantError(t, err, protocol.CodeRemoteBlocked, "--allow-remote")
		want(t, host+" remote", must(launch.CheckHost(host, true))(t), true)
	}
	_, err := launch.CheckHost("localhost:1", true)
	wantError(t, err, protocol.CodeInvalidArg)

	want(t, "the endpoint", must(launch.ParseURL(" ws://[::1]:1/a ", false))(t), launch.Endpoint{URL: "ws://[::1]:1/a", ID: "a", Host: "::1", Port: 1})
	for url, code := range map[string]protocol.Code{
		"ws://localhost@host.invalid/a": protocol.CodeRemoteBlocked, "http://localhost:1": protocol.CodeInvalidArg,
		"ws://localhost:99999/a": protocol.CodeInvalidArg, "ws:///a": protocol.CodeInvalidArg, "1234": protocol.CodeInvalidArg,
	} {
		_, err := launch.ParseURL(url, false)
		wantError(t, err, code)
	}
}
