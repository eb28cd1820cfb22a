//go:build !windows

package batch

import "os/exec"

// Prepare does nothing here: arguments reach a program as they are.
func Prepare(*exec.Cmd) error { return nil }
