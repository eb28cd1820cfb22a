package background

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/policy"
)

// Identity is what a server is given at its start, and cannot change.
type Identity struct {
	// Binary tells one build of stepgate from another.
	Binary string `json:"binary"`
	// Settings holds NAME=value for each policy setting that is not at its default.
	Settings []string `json:"settings"`
}

// NewIdentity describes this process. Builds between releases share a version, so the file counts too.
func NewIdentity(version string, settings []string) Identity {
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			version += fmt.Sprintf(" %d %d", info.Size(), info.ModTime().UnixNano())
		}
	}
	return Identity{Binary: version, Settings: slices.Sorted(slices.Values(settings))}
}

// greeting is a command's first line. A server of another build may read it, so no field may change its meaning.
type greeting struct {
	Identity
	// AnyBuild is set once the command has started a server. Its own file may have been replaced since, and no server would then match it.
	AnyBuild bool `json:"any_build,omitempty"`
	// Stop asks the server to end, whatever its identity.
	Stop   bool  `json:"stop,omitempty"`
	IdleMS int64 `json:"idle_ms,omitempty"`
	// Launches is set for a call that starts a program, which is to have Environment.
	// Its entries are bytes, since JSON would replace those that are not UTF-8.
	Launches    bool     `json:"launches,omitempty"`
	Environment [][]byte `json:"environment,omitempty"`
}

func (g greeting) idle() time.Duration { return time.Duration(g.IdleMS) * time.Millisecond }

// reply is the server's line. Only after "waiting" does another follow.
type reply struct {
	Outcome string `json:"outcome"`
	// Note is for the user.
	Note string `json:"note,omitempty"`
}

// The outcomes of a greeting.
const (
	ready   = "ready"
	waiting = "waiting"
	refused = "refused"
	// leaving is followed by the connection's end, once the server has cleaned up.
	leaving = "leaving"
)

// judge decides how a server meets a command. inUse says whether its end would lose anything.
//
// Sessions are never served under other settings than the caller's, whether looser or
// stricter, and never ended to make way. Another build is harmless beside either.
func judge(server Identity, caller greeting, inUse bool) reply {
	sameSettings := slices.Equal(server.Settings, caller.Settings)
	switch {
	case sameSettings && (server.Binary == caller.Binary || caller.AnyBuild):
		return reply{Outcome: ready}
	case !inUse:
		return reply{Outcome: leaving}
	case sameSettings:
		return reply{ready, "this folder's background server is another build of stepgate, and is kept for its sessions and recordings. `stepgate call --stop` ends it and them"}
	}
	return reply{refused, fmt.Sprintf("this folder's background server is in use with %s, and this call has %s. Call with the same settings, or end it, with its sessions and recordings, by `stepgate call --stop`",
		describe(server.Settings), describe(caller.Settings))}
}

func describe(settings []string) string {
	if len(settings) == 0 {
		return "the default settings"
	}
	return policy.RedactURLs(strings.Join(settings, " "))
}

func writeLine(to io.Writer, message any) error { return json.NewEncoder(to).Encode(message) }

func readLine(from *bufio.Reader, message any) error {
	line, err := from.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, message)
}
