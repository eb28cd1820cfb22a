package sockets

import "context"

func read(ctx context.Context, pid int) ([]Socket, error) {
	return FromLsof(ctx, "/usr/sbin/lsof", pid)
}
