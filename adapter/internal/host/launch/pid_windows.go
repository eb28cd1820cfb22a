package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"stepgate/adapter/protocol"
)

func isOwn(ctx context.Context, pid int) bool {
	ours, _ := processOf(os.Getpid()).UsernameWithContext(ctx)
	theirs, err := processOf(pid).UsernameWithContext(ctx)
	return err == nil && theirs == ours
}

func environmentOf(ctx context.Context, pid int) environment {
	entries, _ := processOf(pid).EnvironWithContext(ctx)
	return entries
}

// askToOpen uses the process's own Node, which knows the stand-in for SIGUSR1 on Windows.
func askToOpen(ctx context.Context, pid int) error {
	node, err := processOf(pid).ExeWithContext(ctx)
	if err == nil {
		cmd := exec.CommandContext(ctx, node, "-e", fmt.Sprintf("process._debugProcess(%d)", pid))
		cmd.Env = environment(os.Environ()).without("NODE_OPTIONS")
		err = cmd.Run()
	}
	if err != nil {
		return protocol.Errorf(protocol.CodeAttachFailed, "cannot ask process %d to open its inspector: %v. Restart it with --inspect and attach by port.", pid, err)
	}
	return nil
}
