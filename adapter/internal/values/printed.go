package values

import (
	"context"
	"slices"
	"time"

	"stepgate/adapter/internal/backend"
)

const (
	// printedMark is the first argument of the console call with which a launched program
	// reports the text that it printed for the call before, whose objects format themselves.
	printedMark = `"stepgate:printed"`
	// printedWait is how long after a call with a class's instance that report is waited for.
	printedWait = 50 * time.Millisecond
)

// Printed is the text that a program may yet report for a console call. A nil one has none.
type Printed struct {
	deadline time.Time
	// text is set before settled is closed.
	text    string
	settled chan struct{}
}

// ExpectPrinted returns the Printed of a call with those objects.
func ExpectPrinted(objects []*backend.Value) *Printed {
	p := &Printed{settled: make(chan struct{})}
	if slices.ContainsFunc(objects, func(o *backend.Value) bool { return o.Type == "object" && o.Subtype == "" && o.ClassName != "Object" }) {
		p.deadline = time.Now().Add(printedWait)
	}
	return p
}

// Settle takes the arguments of a later call, and says whether that was a report. Only one goroutine may call it.
func (p *Printed) Settle(arguments []*backend.Value, chars int) (isReport bool) {
	isReport = len(arguments) == 2 && string(arguments[0].Value) == printedMark
	if p != nil && !p.isSettled() {
		if isReport {
			p.text = Truncate(WithoutColour(stringOf(arguments[1])), chars)
		}
		close(p.settled)
	}
	return isReport
}

func (p *Printed) isSettled() bool {
	select {
	case <-p.settled:
		return true
	default:
		return false
	}
}

// Text returns what was reported, or "".
func (p *Printed) Text(ctx context.Context) string {
	if p == nil {
		return ""
	}
	ctx, cancel := context.WithDeadline(ctx, p.deadline)
	defer cancel()
	select {
	case <-p.settled:
	case <-ctx.Done():
	}
	if !p.isSettled() {
		return ""
	}
	return p.text
}
