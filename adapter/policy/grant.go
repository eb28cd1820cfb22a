// Package policy decides what a client of the adapter may do, and masks
// secrets in what stepgate reports. It does no I/O: the adapter's dispatcher
// asks, and acts on the answer.
package policy

import (
	"context"
	"fmt"
	"strings"

	"stepgate/adapter/protocol"
)

// Mode is how much of the debugger a client holds. Each mode includes the ones
// before it. The zero Mode permits nothing.
type Mode int

// The modes, from least to most.
const (
	// ReadOnly attaches to an open port and observes.
	ReadOnly = Mode(protocol.Observe)
	// ReadWrite adds input, navigation, plain breakpoints and stepping.
	ReadWrite = Mode(protocol.Act)
	// Admin adds whatever runs code or moves secrets.
	Admin = Mode(protocol.RunCode)
)

// String returns the mode as a user writes it.
func (m Mode) String() string {
	switch m {
	case ReadOnly:
		return "read-only"
	case ReadWrite:
		return "read-write"
	case Admin:
		return "admin"
	default:
		return "none"
	}
}

// MarshalText implements encoding.TextMarshaler.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error {
	for mode := ReadOnly; mode <= Admin; mode++ {
		if strings.EqualFold(strings.TrimSpace(string(text)), mode.String()) {
			*m = mode
			return nil
		}
	}
	return fmt.Errorf("%q is not a mode: use read-only, read-write or admin", text)
}

// Grant is what one client may do. The zero Grant permits nothing.
type Grant struct {
	Mode Mode
	// AllowEval must be set, besides Admin, for anything that runs code.
	AllowEval bool
	// Allowlist, unless empty, holds the only URLs that may be acted on.
	Allowlist Patterns
	// Protected holds URLs that may be read and never acted on.
	Protected Patterns
	// DryRun makes an action say what it would do, and do nothing.
	DryRun bool
	// Workspace confines the client. The zero Workspace does not.
	Workspace Workspace
	// Project, if set, returns the absolute folder at which relative paths start, for a client without
	// a Workspace. If it returns "", a request that needs a folder must name one. Nil stands for
	// the process's working folder. It must not block.
	Project func() string
	// Sees reports whether the client may see the sessions of the workspace with
	// the given name. Nil sees all. It must not block.
	Sees func(workspace string) bool
	// KeepSessions leaves the client's sessions open when its connection ends.
	// What it had paused is then resumed.
	KeepSessions bool
	// CloseForAll makes close_session end a session even if other clients use it.
	CloseForAll bool
	// Confirm says when a person at the client is asked before a request
	// navigates or runs code.
	Confirm Confirmation
	// Guard, if set, is asked about each permitted request that does more than
	// observe. It may block until ctx ends.
	Guard func(ctx context.Context, action Action) Verdict
	// Audit, if set, hears of each decision.
	Audit func(Decision)
	// Approve, if set, is asked before a permitted request runs code. It may
	// block until ctx ends. An error refuses the request.
	Approve func(ctx context.Context, action Action) error
	// Current, if set, returns the grant that replaces this one for the next
	// request, so that rights can change while a client stays connected. It must
	// not block.
	Current func() Grant
}

// Workspace is a project that sessions belong to.
type Workspace struct {
	// Name marks the sessions that the client opens.
	Name string
	// Root is the absolute folder that holds every file the client reads or
	// writes and every program it launches. Empty means anywhere.
	Root string
}

// Full returns the grant of the user's own account: Admin, with the default
// protected targets.
func Full() Grant {
	return Grant{Mode: Admin, AllowEval: true, Protected: DefaultProtected()}
}

// Now returns the grant that holds at this moment. Take it once for a request,
// and read fields only from its result.
func (g Grant) Now() Grant {
	if g.Current != nil {
		return g.Current()
	}
	return g
}

// Permit returns nil if the grant covers a request with the given effect, and
// otherwise a protocol.CodeDenied error that names what it needs.
func (g Grant) Permit(request string, effect protocol.Effect) error {
	g = g.Now()
	request = strings.TrimPrefix(request, protocol.RequestPrefix)
	switch needed := Mode(effect); {
	case needed < ReadOnly || needed > Admin:
		return protocol.Errorf(protocol.CodeDenied, "%s declares no effect, so no mode permits it", request)
	case g.Mode < needed:
		return protocol.Errorf(protocol.CodeDenied,
			"%s needs mode %s, and this client has %s. Ask the user to raise it with --mode %[2]s", request, needed, g.Mode)
	case needed == Admin && !g.AllowEval:
		return protocol.Errorf(protocol.CodeDenied,
			"%s runs code, which is switched off. Ask the user for --allow-eval or CDP_ALLOW_EVAL=true", request)
	}
	return nil
}

// PermitTarget returns nil if the page at url may be acted on or navigated to,
// and otherwise a protocol.CodeDenied error. Reading needs no such permit.
func (g Grant) PermitTarget(url string) error {
	g = g.Now()
	if g.Protected.Touches(url) {
		return protocol.Errorf(protocol.CodeDenied,
			"%s is a protected target: it can be read but not acted on. The user can change that with --protected-targets", RedactURL(url))
	}
	if len(g.Allowlist) > 0 && !g.Allowlist.Admits(url) {
		return protocol.Errorf(protocol.CodeDenied,
			"%s is not on the target allowlist. The user can add it with --target-allowlist", RedactURL(url))
	}
	return nil
}
