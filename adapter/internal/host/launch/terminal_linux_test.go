package launch_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"stepgate/adapter/internal/host/launch"
)

// TestOnATerminal is the stepgate that TestProgramKeepsOurTerminal runs on a pseudo-terminal.
func TestOnATerminal(t *testing.T) {
	if os.Getenv("ON_A_TERMINAL") == "" {
		return
	}
	spec := script(t, `process.stdin.once("data", (line) => {
		console.log("got " + [String(line).trim(), process.stdin.isTTY, process.stdout.isTTY]);
		process.exit();
	})`)
	spec.Terminal = &launch.Terminal{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	start(t, spec).wantExit(0)
}

func TestProgramKeepsOurTerminal(t *testing.T) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	need(t, "a pseudo-terminal", err)
	defer keyboard.Close()
	var number int
	want(t, "the error", must(keyboard.SyscallConn())(t).Control(func(fd uintptr) {
		want(t, "the error", unix.IoctlSetPointerInt(int(fd), unix.TIOCSPTLCK, 0), nil)
		number = must(unix.IoctlGetInt(int(fd), unix.TIOCGPTN))(t)
	}), nil)
	tty := must(os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	defer tty.Close()

	cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.run=^TestOnATerminal$")
	cmd.Env = append(os.Environ(), "ON_A_TERMINAL=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	want(t, "the error", cmd.Start(), nil)
	must(keyboard.WriteString("typed\n"))(t)
	want(t, "the error", keyboard.SetReadDeadline(time.Now().Add(patience)), nil)
	screen := bufio.NewReader(keyboard)
	for _, line := range []string{"typed", "got typed,true,true", "PASS"} {
		want(t, "the next line", strings.TrimSpace(must(screen.ReadString('\n'))(t)), line)
	}
	want(t, "the error", cmd.Wait(), nil)
}
