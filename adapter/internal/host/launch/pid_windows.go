package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"stepgate/adapter/protocol"
)

// errRefused is not syscall.ECONNREFUSED, which Go only invents for Windows.
const errRefused = windows.WSAECONNREFUSED

// isOwn compares security ids. Looking up their names can wait for a domain controller.
func isOwn(_ context.Context, pid int) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return false
	}
	defer closeHandle(process)
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return false
	}
	defer closeHandle(windows.Handle(token))
	theirs, theirErr := token.GetTokenUser()
	ours, ourErr := windows.GetCurrentProcessToken().GetTokenUser()
	return theirErr == nil && ourErr == nil && theirs.User.Sid.Equals(ours.User.Sid)
}

func environmentOf(ctx context.Context, pid int) environment {
	entries, _ := processOf(pid).EnvironWithContext(ctx)
	return entries
}

// askScript tries for as long as a Node that has only just started needs to get ready.
const askScript = `const until = Date.now() + %d;
(function ask() {
  try {
    process._debugProcess(%d);
  } catch (error) {
    if (Date.now() < until) return setTimeout(ask, 50);
    console.error(error.message);
    process.exitCode = 1;
  }
})()`

// askTimeout bounds the process that runs askScript.
const askTimeout = 10 * time.Second

// askToOpen uses the process's own Node, which knows the stand-in for SIGUSR1 on Windows.
func askToOpen(ctx context.Context, pid int) error {
	node, err := processOf(pid).ExeWithContext(ctx)
	var output []byte
	if err == nil {
		// If it were stopped halfway, we would not know whether an inspector is left to close.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, node, "-e", fmt.Sprintf(askScript, handlerWait.Milliseconds(), pid))
		cmd.Env = environment(os.Environ()).without("NODE_OPTIONS")
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		if output, err = cmd.CombinedOutput(); ctx.Err() != nil {
			// It may have asked, so the inspector is waited for.
			return nil
		}
	}
	if err != nil {
		return protocol.Errorf(protocol.CodeAttachFailed, "cannot ask process %d to open its inspector: %s. If it runs as administrator, so must stepgate. Otherwise restart it with --inspect and attach by port.",
			pid, cmp.Or(strings.Trim(string(output), ". \r\n"), err.Error()))
	}
	return nil
}
