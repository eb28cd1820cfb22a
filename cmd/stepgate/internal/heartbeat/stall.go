//go:build ignore && linux

// Stall tries to bring on the stall that package heartbeat bounds. It sets no
// timer of its own, so a stall lasts a minute. It exits with 1 if it met one. Run it with stall.sh.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"syscall"
	"time"

	"stepgate/cmd/stepgate/internal/heartbeat"
)

func main() {
	limit := flag.Duration("for", 30*time.Second, "how long to try")
	beat := flag.Bool("heartbeat", false, "start the heartbeat")
	flag.Parse()
	if *beat {
		heartbeat.Start()
	}
	// Unlike os.Pipe, this keeps the reads out of the poller, as with standard input.
	var pipe [2]int
	if err := syscall.Pipe(pipe[:]); err != nil {
		log.Fatal(err)
	}
	// With more readers than cores, the system takes threads off their cores at all points of a read.
	readers := 2 * runtime.NumCPU()
	runtime.GOMAXPROCS(readers + 1)
	for range readers {
		go func() {
			for buffer := make([]byte, 1); ; {
				_, _ = syscall.Read(pipe[0], buffer)
			}
		}()
	}
	var stats runtime.MemStats
	tries, longest := 0, time.Duration(0)
	for start := time.Now(); time.Since(start) < *limit; tries++ {
		// The readers spin for a moment. Then their next read blocks, and the world is stopped.
		_ = syscall.SetNonblock(pipe[0], true)
		_, _ = syscall.Write(pipe[1], make([]byte, readers))
		_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 100_000}, nil)
		_ = syscall.SetNonblock(pipe[0], false)
		before := time.Now()
		runtime.ReadMemStats(&stats)
		if longest = max(longest, time.Since(before)); longest > 30*time.Second {
			fmt.Printf("%s stood still for %v, at try %d\n", runtime.Version(), longest.Round(time.Second), tries+1)
			os.Exit(1)
		}
	}
	fmt.Printf("%s stood still for at most %v in %d tries\n", runtime.Version(), longest.Round(time.Millisecond), tries)
}
