package trace

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
	"stepgate/dapclient"
)

// handle gets the adapter's events, in order.
func (t *Trace) handle(event dapclient.Event) {
	t.dropped += event.Dropped
	// A closed output, as after "| head", ends the trace too.
	if hit, ok := dapclient.As(event, protocol.HitEvent); ok && printHit(t.options.Stdout, hit, t.options.JSON) != nil {
		t.finish()
	}
	armed, ok := dapclient.As(event, protocol.ArmedEvent)
	switch {
	case !ok || t.launched() || t.options.Trigger != nil:
	case !t.streams():
		t.say("the tables follow when the trace ends; Ctrl-C ends it")
	default:
		for i, why := range armed.Unbound {
			if why != "" && t.options.Target.URL == "" {
				t.say("%s has not bound yet: %s", t.points[i], why)
			}
		}
		t.say("tracing; Ctrl-C ends it")
	}
}

func (t *Trace) say(format string, args ...any) {
	fmt.Fprintln(t.options.Stderr, "stepgate:", table.Printable(fmt.Sprintf(format, args...)))
}

// conclude prints the tables, or what is left to say after the last line.
func (t *Trace) conclude(traced protocol.Traced) error {
	switch {
	case t.streams():
		if t.printRemarks(traced); traced.Waiting != nil {
			PrintWaiting(table.New(t.options.Stderr), *traced.Waiting)
		}
	case t.options.JSON:
		encoder := json.NewEncoder(t.options.Stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(traced)
	default:
		printTraced(table.New(t.options.Stdout), t.args.Probes, traced)
	}
	return nil
}

func (t *Trace) printRemarks(traced protocol.Traced) {
	for _, remark := range []string{traced.Crash, traced.Stuck, traced.Note} {
		if remark != "" {
			t.say("%s", remark)
		}
	}
	if t.dropped > 0 {
		t.say("%d hits were dropped, because they came faster than they could be printed; narrow them with --when", t.dropped)
	}
	for i, report := range traced.Probes {
		if !report.Verified {
			t.say("%s never bound: %s", t.points[i], report.Message)
		} else if report.Message != "" {
			t.say("%s: %s", t.points[i], strings.NewReplacer("when threw", "--when threw", "when was", "--when was").Replace(report.Message))
		}
	}
}

// printHit writes one line with one Write, so that the program's own output cannot split it.
func printHit(out io.Writer, hit protocol.Hit, asJSON bool) error {
	if asJSON {
		if hit.Vars == nil {
			hit.Vars = map[string]json.RawMessage{}
		}
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(hit)
	}
	line := fmt.Sprintf("%s:%d  %s", hit.File, hit.Line, hit.Message)
	for _, expression := range slices.Sorted(maps.Keys(hit.Errors)) {
		line += fmt.Sprintf("  [%s: %s]", expression, hit.Errors[expression])
	}
	_, err := io.WriteString(out, table.Printable(line)+"\n")
	return err
}
