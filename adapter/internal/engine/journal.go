package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"go.uber.org/zap"

	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/launch"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
)

const (
	// JournalEntries is how many console entries, lines of output and requests a session keeps of each.
	JournalEntries = 1000
	// defaultHitBuffer is how many logpoint hits it keeps, unless Options says otherwise.
	defaultHitBuffer = 2000
	// maxConsoleChars bounds the text that is kept of one console entry.
	maxConsoleChars = 10_000
)

// Journal is what a session's program said.
type Journal struct {
	Console *journal.Log[Console]
	Output  *journal.Log[Line]
	Hits    *journal.Log[Hit]
}

func newJournal(options Options) Journal {
	return Journal{
		Console: journal.NewLog[Console](options.Sequence, JournalEntries),
		Output:  journal.NewLog[Line](options.Sequence, JournalEntries),
		Hits:    journal.NewLog[Hit](options.Sequence, cmp.Or(options.HitBuffer, defaultHitBuffer)),
	}
}

// Console is a console call or an uncaught error.
type Console struct {
	Target *Target
	// Level and Source have the values of protocol.ConsoleEntry.
	Level, Source string
	Trace         Trace
	// Objects holds the arguments that can be expanded.
	Objects []*runtime.RemoteObject

	text string
}

// Text returns the entry's text, with any stack in it in original coordinates.
func (c Console) Text(ctx context.Context) string { return c.Target.MapStack(ctx, c.text) }

// Size returns roughly the bytes that the entry holds.
func (c Console) Size() int { return len(c.text) + 100*len(c.Objects) }

// Line is a line of a launched program's output.
type Line struct{ Stream, Text string }

// Hit is one pass through a logpoint.
type Hit struct {
	Breakpoint *Breakpoint
	Target     *Target
	// Line is the editor line, from 0, that the logpoint was bound to.
	Line   int
	Values []logpoints.Value
	// Size is roughly the bytes that the hit holds.
	Size int
}

// Message returns the logpoint's text with the values filled in.
func (h Hit) Message() string { return h.Breakpoint.rule.Log.Render(h.Values) }

// Expressions returns the expression that each of Values belongs to.
func (h Hit) Expressions() []string { return h.Breakpoint.rule.Log.Expressions() }

// maxConsoleObjects bounds the arguments of one console call that can be expanded.
const maxConsoleObjects = 20

type consoleEvent struct {
	Type       string
	Args       []*runtime.RemoteObject
	Timestamp  float64
	StackTrace *runtime.StackTrace
}

// isRepeat picks out one of the two reports of a call such as count or group, which Node's
// console builds on log, warn and error. Only Node's own report has a table's text or a trace's stack,
// and V8 forgets its counters and timers along with its stored messages.
func (t *Target) isRepeat(event *consoleEvent) bool {
	stack := event.StackTrace
	byNode := stack != nil && len(stack.CallFrames) > 0 && stack.CallFrames[0].URL == "node:internal/console/constructor"
	if stack == nil && t.Session.Kind == protocol.KindNode {
		byNode, t.nodeRepeatsAs = event.Type == t.nodeRepeatsAs, repeatType(event)
	}
	awaited := t.awaitsNodesText
	t.awaitsNodesText = t.Session.Kind == protocol.KindNode && (event.Type == "table" || event.Type == "trace" || event.Type == "count" || missesLabel(event))
	return byNode && !awaited || t.awaitsNodesText
}

// repeatType returns the type of Node's own report that follows a call, or "". It
// stands in for the stack where none is captured.
func repeatType(event *consoleEvent) string {
	switch event.Type {
	case "assert":
		return "warning"
	case "count", "timeEnd":
		return "log"
	case "startGroup", "startGroupCollapsed":
		// V8 makes up a label where there is none, and Node then prints nothing.
		if !strings.HasPrefix(values.ConsoleText(event.Args), "console.group") {
			return "log"
		}
	}
	return ""
}

// missesLabel picks out V8's warning that it has no timer or counter of some name.
func missesLabel(event *consoleEvent) bool {
	if event.Type != "warning" || len(event.Args) != 1 {
		return false
	}
	text := string(event.Args[0].Value)
	return (strings.HasPrefix(text, `"Timer '`) || strings.HasPrefix(text, `"Count for '`)) && strings.HasSuffix(text, `' does not exist"`)
}

func (t *Target) consoleCalled(event *consoleEvent) {
	if t.isRepeat(event) {
		return
	}
	entry := Console{Level: "log", Source: protocol.SourceConsole, text: values.ConsoleText(event.Args)}
	switch event.Type {
	case "endGroup", "clear":
		return
	case "warning":
		entry.Level = "warn"
	case "info", "error", "debug", "trace":
		entry.Level = event.Type
	case "assert":
		entry.Level, entry.text = "error", strings.TrimSuffix("Assertion failed: "+strings.TrimPrefix(entry.text, "console.assert"), ": ")
	}
	for _, arg := range event.Args {
		if arg.ObjectID != "" && len(entry.Objects) < maxConsoleObjects {
			entry.Objects = append(entry.Objects, bare(arg))
		}
	}
	if event.StackTrace != nil {
		entry.Trace = t.Trace(&runtime.StackTrace{CallFrames: event.StackTrace.CallFrames})
	}
	t.log(entry, event.Timestamp)
}

// bare returns an object without its preview and description, which may be large.
func bare(object *runtime.RemoteObject) *runtime.RemoteObject {
	return &runtime.RemoteObject{Type: object.Type, Subtype: object.Subtype, ClassName: object.ClassName, ObjectID: object.ObjectID}
}

type exceptionEvent struct {
	Timestamp        float64
	ExceptionDetails runtime.ExceptionDetails
}

func (t *Target) exceptionThrown(event *exceptionEvent) {
	details := event.ExceptionDetails
	t.tellProbesOf(&details)
	entry := Console{Level: "error", Source: protocol.SourceException, text: details.Text, Trace: t.Trace(details.StackTrace)}
	if thrown := details.Exception; thrown != nil {
		if thrown.Subtype == "error" {
			entry.text += " " + thrown.Description
		} else {
			entry.text += " " + values.Preview(thrown)
		}
		if thrown.ObjectID != "" {
			entry.Objects = []*runtime.RemoteObject{bare(thrown)}
		}
	}
	if script := t.Script(string(details.ScriptID)); len(entry.Trace) == 0 && script.URL != "" && !script.internal() {
		entry.Trace = Trace{{script, Position{Line: int(details.LineNumber), Column: int(details.ColumnNumber)}}}
	}
	t.log(entry, event.Timestamp)
}

func (t *Target) log(entry Console, epochMS float64) {
	entry.Target, entry.text = t, values.Truncate(entry.text, maxConsoleChars)
	s := t.Session
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(entry.Objects) > 0 {
		t.pinLogged()
	}
	s.options.Observe(Logged{s.Journal.Console.Add(time.UnixMilli(int64(epochMS)), entry, entry.Size())})
}

type bindingEvent struct{ Name, Payload string }

// bindingCalled takes the report of one evaluation of a breakpoint's condition or message.
func (t *Target) bindingCalled(event *bindingEvent) {
	if event.Name != t.Realm.Binding() {
		return
	}
	s := t.Session
	report, err := logpoints.Decode(event.Payload)
	if err != nil {
		s.options.Logger.Warn("undecodable breakpoint report", zap.Error(err))
		return
	}
	if report.ID < 0 {
		t.hear(report)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.breakpoints.byID[report.ID]
	switch {
	case b == nil:
	case report.Error != "":
		b.tally.Threw++
		b.tally.LastError = report.Error
	case !report.Passed:
		b.tally.False++
	case !b.Logs():
		if !slices.Contains(t.passed, b.ID) {
			t.passed = append(t.passed, b.ID)
		}
	case b.pass():
		hit := Hit{Breakpoint: b, Target: t, Line: b.At.Line, Values: report.Values, Size: 2 * len(event.Payload)}
		if b.status.Verified() {
			hit.Line = b.status.Places[0].Position.Line
		}
		for _, value := range hit.Values {
			b.tally.LastError = cmp.Or(value.Error, b.tally.LastError)
		}
		s.options.Observe(LogpointHit{s.Journal.Hits.Add(report.Time, hit, hit.Size)})
	}
}

// Vars returns a hit's values and errors by expression.
func (h Hit) Vars() (vars map[string]json.RawMessage, errors map[string]string) {
	vars, errors = map[string]json.RawMessage{}, map[string]string{}
	for i, expression := range h.Expressions() {
		switch {
		case i >= len(h.Values):
		case h.Values[i].Error != "":
			errors[expression] = h.Values[i].Error
		case h.Values[i].JSON != nil:
			vars[expression] = h.Values[i].JSON
		}
	}
	return vars, errors
}

// outputRecorder turns a launched program's output into journal lines and events.
type outputRecorder struct {
	session *Session
	mu      sync.Mutex
	streams map[string]*journal.Lines
}

func newOutputRecorder(s *Session) *outputRecorder {
	return &outputRecorder{session: s, streams: map[string]*journal.Lines{"stdout": {}, "stderr": {}}}
}

func (r *outputRecorder) write(output launch.Output) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.streams[output.Stream].Write(output.Text, r.adder(output.Stream))
	r.session.options.Observe(Wrote{output})
}

func (r *outputRecorder) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for stream, lines := range r.streams {
		lines.Flush(r.adder(stream))
	}
}

func (r *outputRecorder) adder(stream string) func(string) {
	return func(text string) { r.session.Journal.Output.Add(time.Now(), Line{stream, text}, len(text)) }
}
