#!/bin/sh
# Runs stall.go on a copy of Go's runtime in which the race is easy to lose: a
# delay is put before the step at which a goroutine counts as being in a system call.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

original=$(go env GOROOT)/src/runtime/proc.go
sed '/CompareAndSwap(_Grunning, _Gsyscall)/i procyield(5000)' "$original" >"$work/proc.go"
if cmp -s "$original" "$work/proc.go"; then
	echo "This Go enters a system call in another way. Read reentersyscall in $original, and move the delay." >&2
	exit 2
fi
printf '{"Replace": {"%s": "%s"}}' "$original" "$work/proc.go" >"$work/overlay.json"
go run -overlay "$work/overlay.json" stall.go "$@"
