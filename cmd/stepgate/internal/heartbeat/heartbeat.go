// Package heartbeat bounds a stall of Go 1.26's runtime. A goroutine that enters a
// blocking system call, such as a read of standard input, just as the collector
// stops the world is overlooked. The whole process then stands still until the
// runtime's monitor wakes: at the next timer, or else after a minute.
//
// The race is in reentersyscall, between its look at sched.gcwaiting and its change
// of the goroutine's status. It is lost only when the system takes the thread off
// its core just there, which is rare even on a loaded machine. To see it on Linux, run
// stall.sh in this folder, which widens that gap: the program stands still for a
// minute, and with -heartbeat for a second or two.
//
// This package can go once stall.sh meets no stall on the oldest Go that go.mod allows.
package heartbeat

import "time"

// Start keeps a timer due within a second, for the life of the process.
func Start() {
	var beat func()
	beat = func() { time.AfterFunc(time.Second, beat) }
	beat()
}
