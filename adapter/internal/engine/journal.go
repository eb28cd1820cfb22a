package engine

import (
	"cmp"
	"context"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// JournalEntries is how many console entries, lines of output and requests a session keeps of each.
	JournalEntries = 1000
	// defaultHitBuffer is how many logpoint hits it keeps, unless Options says otherwise.
	defaultHitBuffer = 2000
	// maxConsoleChars bounds the text that is kept of one console entry.
	maxConsoleChars = 100_000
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
	Trace         scripts.Trace
	// Objects holds the arguments that can be expanded.
	Objects []*backend.Value

	text    string
	printed *values.Printed
}

// Text returns the entry's text, with any stack in it in original coordinates.
func (c Console) Text(ctx context.Context) string {
	return c.Target.Scripts.MapStack(ctx, cmp.Or(c.printed.Text(ctx), c.text))
}

// Size returns roughly the bytes that the entry holds.
func (c Console) Size() int { return len(c.text) + 100*len(c.Objects) }

// maxConsoleObjects bounds the arguments of one console call that can be expanded.
const maxConsoleObjects = 20

func (t *Target) consoleCalled(event *backend.ConsoleCall) {
	host, formats := t.Host.(ConsoleHost)
	if formats && (t.printing.Settle(event.Arguments, maxConsoleChars) || host.IsEcho(event)) {
		return
	}
	entry := Console{Level: "log", Source: protocol.SourceConsole, text: values.ConsoleText(event.Arguments)}
	switch event.Method {
	case "endGroup", "clear":
		return
	case "warning":
		entry.Level = "warn"
	case "info", "error", "debug", "trace":
		entry.Level = event.Method
	case "assert":
		entry.Level, entry.text = "error", strings.TrimSuffix("Assertion failed: "+strings.TrimPrefix(entry.text, "console.assert"), ": ")
	}
	for _, arg := range event.Arguments {
		if arg.ObjectID != "" && len(entry.Objects) < maxConsoleObjects {
			entry.Objects = append(entry.Objects, bare(arg))
		}
	}
	if formats && t.Session.Launched && len(entry.Objects) > 0 {
		entry.printed = values.ExpectPrinted(entry.Objects)
		t.printing = entry.printed
	}
	entry.Trace = t.Scripts.Trace(event.Stack)
	t.log(entry, event.Time)
}

// bare returns an object without its preview and description, which may be large.
func bare(object *backend.Value) *backend.Value {
	return &backend.Value{Type: object.Type, Subtype: object.Subtype, ClassName: object.ClassName, ObjectID: object.ObjectID}
}

func (t *Target) uncaught(event *backend.Uncaught) {
	for _, p := range t.Session.listeners() {
		if p.Uncaught != nil {
			p.Uncaught(t, &event.Exception)
		}
	}
	entry := Console{Level: "error", Source: protocol.SourceException, text: event.Text, Trace: t.Scripts.Trace(event.Stack)}
	if thrown := event.Value; thrown != nil {
		if thrown.Subtype == "error" {
			entry.text += " " + values.ErrorText(thrown)
		} else {
			entry.text += " " + values.Preview(thrown)
		}
		if thrown.ObjectID != "" {
			entry.Objects = []*backend.Value{bare(thrown)}
		}
	}
	if spot := t.Scripts.Spot(event.Location); len(entry.Trace) == 0 && spot.Script.URL != "" && !spot.Script.Internal() {
		entry.Trace = scripts.Trace{spot}
	}
	t.log(entry, event.Time)
}

func (t *Target) log(entry Console, at time.Time) {
	entry.Target, entry.text = t, values.Truncate(entry.text, maxConsoleChars)
	s := t.Session
	s.mu.Lock()
	defer s.unlockAndAnnounce()
	t.watch.printedStack = t.watch.printedStack || strings.Contains(entry.text, "\n    at ")
	if len(entry.Objects) > 0 {
		t.pinLogged()
	}
	s.events.Add(Logged{s.Journal.Console.Add(at, entry, entry.Size())})
}
