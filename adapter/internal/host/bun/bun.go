// Package bun is the host of Bun: its processes join any launch, and one
// that was started with --inspect can be attached to. Bun is never sent a signal.
package bun

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/jsc"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
)

const startInspected = "Start it with --inspect and attach to the ws:// URL that it prints, or launch it under the debugger"

// Runtime says what Bun can do.
var Runtime = ability.Runtime{
	Name: "Bun",
	Lacks: map[ability.Ability]string{
		ability.AttachByPort:   "Give the whole ws:// URL that it printed, whose path is a secret",
		ability.AttachByPID:    "It was left alone. " + startInspected,
		ability.Interrupt:      "It answers between its tasks, and at a breakpoint",
		ability.RestartFrame:   "",
		ability.ShowReturns:    "",
		ability.Workers:        "",
		ability.SearchHeap:     "Set a breakpoint or a probe on a line of that module instead",
		ability.ProfileMemory:  `Have the program save Bun.generateHeapSnapshot("v8"), and open that in Chrome DevTools`,
		ability.Coverage:       "Use bun test --coverage",
		ability.ListRequests:   "Put a probe on the line that makes them",
		ability.ExplainWaiting: "",
	},
	Partly: map[ability.Ability]string{
		ability.StopEvaluation: "only a loop in the expression",
		ability.CompileProbes:  "into ES modules",
		ability.Record:         "not its workers",
		ability.Hover:          "reads and operators; no getters",
		ability.Trace:          "yes; unless compiled in, a result that takes a call is `$unseen`",
	},
}

// internal has the prefixes of Bun's own scripts.
var internal = []string{"node:", "bun:", "internal:"}

func traits(launched bool) *engine.Traits {
	return &engine.Traits{
		Traits: scripts.Traits{
			Internal: internal, LocalFiles: true, OtherDisk: !launched, CommonJS: true, MapsOwnStacks: true, OwnMap: ownMap,
		},
		Runtime: Runtime, EvaluatesWhileHeld: true, UnmarkedEchoes: true, HaltsPastConditions: true, InheritsStrictMode: true, MapsCallSites: true,
		NoTarget: "no Bun process is running in this session",
	}
}

const inlineMap = "data:application/json;base64,"

var onlySource = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"sources":\s*\[\s*("(?:[^"\\]|\\.)*")\s*\]`) })

// ownMap corrects the map of Bun's transpiler, whose source looks absolute but is relative to the project.
func ownMap(script *backend.Script) string {
	encoded, isInline := strings.CutPrefix(script.MapURL, inlineMap)
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !isInline || err != nil {
		return script.MapURL
	}
	var source string
	at := onlySource().FindSubmatchIndex(data)
	if at == nil || json.Unmarshal(data[at[2]:at[3]], &source) != nil || scripts.BaseName(source) != scripts.BaseName(script.URL) {
		return script.MapURL
	}
	own, _ := json.Marshal(scripts.FileURL(script.URL)) //nolint:errchkjson // A string always encodes.
	return inlineMap + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%s%s", data[:at[2]], own, data[at[3]:]))
}

// connectTimeout bounds the handshake with an inspector, and its first answer.
const connectTimeout = 10 * time.Second

// connect returns the host's part of a process that has yet to be adopted.
func connect(ctx context.Context, url string, s *engine.Session, logger *zap.Logger) (*thread, error) {
	h := &thread{session: s, watches: map[*engine.ExitWatch]chan struct{}{}}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var err error
	h.backend, err = jsc.Dial(ctx, url, jsc.Options{
		Logger: logger, Internal: internal, Runtime: Runtime, Other: lifecycleEvent, Called: h.called, Diverts: h.diverts,
		// Without this, a program that has finished stays alive for as long as we are connected.
		Header: http.Header{"Ref-Event-Loop": {"0"}},
	})
	return h, err
}

// lifecycleEvent takes Bun's report of an uncaught error. Its places are original ones, as in Bun's stacks.
func lifecycleEvent(method string, data json.RawMessage) backend.Event {
	var failure struct {
		Name, Message string
		URLs          []string
		LineColumns   []int
	}
	if method != "LifecycleReporter.error" || json.Unmarshal(data, &failure) != nil {
		return nil
	}
	var text strings.Builder
	text.WriteString(strings.Trim(failure.Name+": "+failure.Message, ": "))
	for i, url := range failure.URLs[:min(len(failure.URLs), len(failure.LineColumns)/2)] {
		fmt.Fprintf(&text, "\n    at %s:%d:%d", url, failure.LineColumns[2*i], failure.LineColumns[2*i+1])
	}
	thrown := &backend.Value{Type: "object", Subtype: "error", ClassName: failure.Name, Description: text.String()}
	return &backend.Uncaught{Exception: backend.Exception{Text: "Uncaught", Value: thrown}, Time: time.Now()}
}
