package deno

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// insideVariable holds the network that the test has left, once it runs in its own.
const insideVariable = "STEPGATE_TEST_OUTER_NETWORK"

// inOwnNetwork runs the test again in a new network namespace, and reports whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	t.Helper()
	network, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		t.Fatal(err)
	}
	if outer := os.Getenv(insideVariable); outer == network {
		t.Fatal("the test has no network of its own")
	} else if outer != "" {
		raiseLoopback(t)
		return true
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), insideVariable+"="+network)
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
	if output, err := again.CombinedOutput(); again.ProcessState == nil {
		debugtest.Skip(t, "this system allows no user namespaces: %v", err)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func raiseLoopback(t *testing.T) {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Close(socket) }()
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Fatal(err)
	}
}

// The signal opens Deno's inspector on the default port, and on no other.
func TestAttachByPID(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t) {
		return
	}
	project, deno := open(t)
	start := func() *debugtest.Process {
		program := project.Start(deno, "run", "server.ts")
		debugtest.Eventually(t, "Deno handles SIGUSR1", func() bool {
			status, _ := os.ReadFile("/proc/" + strconv.Itoa(program.PID) + "/status")
			return regexp.MustCompile(`SigCgt:\s*\w*[2367abef]\w\w\n`).Match(status)
		})
		return program
	}
	first, second := start(), start()
	agent := project.MCP()
	for range 2 {
		agent.Call("trace", args{"pid": first.PID, "probes": []args{project.At("price.ts", "return").With("values", []string{"sum"})}, "max_hits": 1}).
			Want("probes.0.rows.0", []int{1, 5}).WantContains("note", "stays open on port 9229")
	}
	agent.Fail("attach_node", args{"pid": second.PID}, "attach_failed").WantContains("message", "only on port 9229", "left alone")
	if !first.Running() || !second.Running() {
		t.Error("a program has ended")
	}
}
