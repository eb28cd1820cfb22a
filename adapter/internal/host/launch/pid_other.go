//go:build !linux

package launch

// networkOf is empty: only Linux has network namespaces.
func networkOf(int) string { return "" }

// offMainLoop cannot tell here which event loop watches a socket.
func offMainLoop(int) (fds []int, ok bool) { return nil, false }

// wakeUpIsPending cannot tell here whether a process has acted on a signal.
func wakeUpIsPending(int) (pending, known bool) { return false, false }
