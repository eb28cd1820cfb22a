package sockets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
)

// FromLsof is how macOS is asked. There, only root sees the sockets of other users.
func FromLsof(ctx context.Context, lsof string, pid int) ([]Socket, error) {
	// No names are looked up, no warnings printed, and each field gets a line that starts with its letter.
	args := []string{"-nPw", "-iTCP", "-Ts", "-FpftnT"}
	if pid != 0 {
		args = append(args, "-a", "-p", strconv.Itoa(pid))
	}
	output, err := exec.CommandContext(ctx, lsof, args...).Output()
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		// It also exits with 1, silently, when it finds nothing.
		if complaint := bytes.TrimSpace(exit.Stderr); len(complaint) > 0 || exit.ExitCode() != 1 {
			return nil, fmt.Errorf("%s: %w: %s", lsof, err, complaint)
		}
	} else if err != nil {
		return nil, err
	}
	return ParseLsof(string(output))
}

// ParseLsof reads the fields that FromLsof asks for.
func ParseLsof(output string) (found []Socket, err error) {
	var socket Socket
	var family, name string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		switch value := line[min(1, len(line)):]; {
		case strings.HasPrefix(line, "p"):
			socket.PID, err = strconv.Atoi(value)
		case strings.HasPrefix(line, "f"):
			socket.FD, err = strconv.Atoi(value)
		case strings.HasPrefix(line, "t"):
			family = value
		case strings.HasPrefix(line, "n"):
			name = value
		case line == "TST=LISTEN" || line == "TST=ESTABLISHED":
			socket.Local, socket.Remote, err = lsofAddresses(name, family)
			found = append(found, socket)
		}
		if err != nil {
			return nil, fmt.Errorf("lsof printed %q: %w", line, err)
		}
	}
	return found, nil
}

func lsofAddresses(name, family string) (local, remote netip.AddrPort, err error) {
	everywhere := "0.0.0.0"
	if family == "IPv6" {
		everywhere = "[::]"
	}
	near, far, connected := strings.Cut(strings.ReplaceAll(name, "*", everywhere), "->")
	if local, err = netip.ParseAddrPort(near); err == nil && connected {
		remote, err = netip.ParseAddrPort(far)
	}
	return local, remote, err
}
