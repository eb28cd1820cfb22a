package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

// binding is what the adapter has said of one breakpoint.
type binding struct {
	ID       int    `json:"id"`
	Verified bool   `json:"verified"`
	Message  string `json:"message"`
	// Reason is "failed" for a breakpoint that cannot bind later either.
	Reason string `json:"reason"`
}

// bindings follows whether each point has ever bound. It is safe for concurrent use.
type bindings struct {
	points []point

	mu sync.Mutex
	// set holds the answer to each point's request. The events that follow it
	// are kept apart, by id, since one may be handled before that answer is.
	set     []binding
	changed map[int]binding
}

func newBindings(points []point) *bindings {
	return &bindings{points: points, set: make([]binding, len(points)), changed: map[int]binding{}}
}

// arm sets a logpoint at each point, with one request for each file.
func (b *bindings) arm(ctx context.Context, client *dapclient.Client, condition string) error {
	bySource := map[string][]int{}
	for i, p := range b.points {
		bySource[p.source()] = append(bySource[p.source()], i)
	}
	for source, indexes := range bySource {
		arguments := dap.SetBreakpointsArguments{Source: dap.Source{Path: source}}
		for _, i := range indexes {
			p := b.points[i]
			arguments.Breakpoints = append(arguments.Breakpoints,
				dap.SourceBreakpoint{Line: p.line, Column: p.column, Condition: condition, LogMessage: *p.template})
		}
		var body struct {
			Breakpoints []binding `json:"breakpoints"`
		}
		err := client.Do(ctx, "setBreakpoints", arguments, &body)
		if refusal, ok := errors.AsType[*protocol.Error](err); ok {
			return fmt.Errorf("%s: %s", b.points[indexes[0]], refusal.Message)
		} else if err != nil {
			return err
		}
		b.mu.Lock()
		for n, answer := range body.Breakpoints[:min(len(indexes), len(body.Breakpoints))] {
			b.set[indexes[n]] = answer
		}
		b.mu.Unlock()
	}
	return nil
}

// update records a breakpoint event. A point that has bound once stays bound, whatever is unloaded later.
func (b *bindings) update(change binding) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if change.Verified || !b.changed[change.ID].Verified {
		b.changed[change.ID] = change
	}
}

func (b *bindings) states() []binding {
	b.mu.Lock()
	defer b.mu.Unlock()
	states := make([]binding, len(b.set))
	for i, state := range b.set {
		if change, found := b.changed[state.ID]; found && (change.Verified || !state.Verified) {
			state = change
		}
		states[i] = state
	}
	return states
}

// hopeless reports whether every point has failed for good.
func (b *bindings) hopeless() bool {
	for _, state := range b.states() {
		if state.Verified || state.Reason != "failed" {
			return false
		}
	}
	return true
}

// reportUnbound writes a line for each point that has not bound, and returns how many have.
func (b *bindings) reportUnbound(out io.Writer, verdict string) (bound int) {
	for i, state := range b.states() {
		if state.Verified {
			bound++
			continue
		}
		fmt.Fprintf(out, "stepgate: %s %s: %s\n", b.points[i], verdict, cmp.Or(state.Message, "the program did not load that file"))
	}
	return bound
}

// reportWarnings writes what the adapter said of points that did bind: that one moved, or that the build is stale.
func (b *bindings) reportWarnings(out io.Writer) {
	for i, state := range b.states() {
		if state.Verified && state.Message != "" {
			fmt.Fprintf(out, "stepgate: %s: %s\n", b.points[i], state.Message)
		}
	}
}
