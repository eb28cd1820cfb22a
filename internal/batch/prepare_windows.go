package batch

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// Prepare makes a command that is a batch file pass its arguments on unchanged. It leaves
// any other as it is. The command must have its environment already.
func Prepare(cmd *exec.Cmd) error {
	if cmd.Err != nil || !Is(cmd.Path) {
		return cmd.Err
	}
	line, err := CommandLine(cmd.Path, cmd.Args[1:])
	if err != nil {
		return err
	}
	// ComSpec may be missing, or name a shell with other rules.
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	if strings.Contains(line, "%") {
		cmd.Env = append(cmd.Environ(), percentVariable+"=%")
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	return nil
}
