package engine

import (
	"fmt"
	"slices"

	"stepgate/adapter/protocol"
)

// End says how a session's program went away.
type End struct {
	// ExitCode is nil when it is unknown.
	ExitCode *int
	// Reason is a clause such as "the program exited with 1".
	Reason string
	// Abrupt says that the program did not end by its own code, so that its last reports may be lost.
	Abrupt bool
}

// Err returns the failure of a request that needs the program.
func (e *End) Err() error {
	return protocol.Errorf(protocol.CodeTargetGone, "%s. Its logs stay readable until the session is closed; launch or attach again to go on", e.Reason)
}

// Exited returns the end of a program with that exit code.
func Exited(code int) End {
	if signal, fatal := fatalStatuses[uint32(code)]; fatal {
		return End{ExitCode: &code, Reason: fmt.Sprintf("the program exited with %d, the status of %s", code, signal), Abrupt: true}
	}
	return End{ExitCode: &code, Reason: fmt.Sprintf("the program exited with %d", code)}
}

// fatalStatuses are those that a shell gives for a fatal signal, and Windows for a fatal exception.
var fatalStatuses = map[uint32]string{
	132: "a crash (SIGILL)", 133: "a crash (SIGTRAP)", 134: "a crash (SIGABRT)", 135: "a crash (SIGBUS)", 136: "a crash (SIGFPE)",
	137: "a kill (SIGKILL)", 139: "a crash (SIGSEGV)",
	0x80000003: "a crash (breakpoint)", 0xC0000005: "a crash (access violation)", 0xC00000FD: "a crash (stack overflow)", 0xC0000409: "a crash (abort)",
}

// Ended returns nil while the program is there.
func (s *Session) Ended() *End {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end
}

// Finish records the first end that it is told of.
func (s *Session) Finish(end End) {
	s.mu.Lock()
	defer s.unlockAndAnnounce()
	if s.end != nil {
		return
	}
	for _, t := range slices.Clone(s.targets) {
		t.forget()
	}
	s.end = &end
	s.events.Add(Ended{end})
}
