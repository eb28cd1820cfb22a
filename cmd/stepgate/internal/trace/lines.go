package trace

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
	"stepgate/dapclient"
)

// detachTimeout outlasts the adapter's own wait between SIGTERM and SIGKILL.
const detachTimeout = 5 * time.Second

// interruptGrace is how long a command may take to end by itself after Ctrl-C, which the terminal sends it too.
const interruptGrace = 2 * time.Second

// lines is the view that prints each hit as it comes.
type lines struct {
	*Trace
	bindings *bindings
	// finish ends tracing, which is the wait for hits.
	tracing context.Context
	finish  context.CancelFunc
	// leaving is set once the trace ends the session, after which an exit is our doing.
	leaving atomic.Bool
	// listed holds the points' tallies at the end, if they have a condition.
	listed []protocol.Breakpoint

	// These belong to the event handler until client.Done.
	hits, dropped, exitCode int
}

func newLines(t *Trace, points []point) (*lines, error) {
	if len(points) == 0 {
		return nil, errors.New("say what to trace: FILE:LINE TEMPLATE, FILE#function, --exceptions or --writes EXPR")
	}
	for _, p := range points {
		if *p.template == "" {
			return nil, fmt.Errorf("%s has an empty template: say what to print, such as 'total={total}', or leave it out", p.word)
		}
	}
	l := &lines{Trace: t, bindings: newBindings(points)}
	l.tracing, l.finish = context.WithCancel(context.Background())
	return l, nil
}

func (l *lines) show(ctx context.Context) (int, error) {
	defer l.finish()
	defer context.AfterFunc(ctx, func() {
		if l.launched() && errors.Is(context.Cause(ctx), l.options.Interrupt) {
			time.AfterFunc(interruptGrace, l.finish)
		} else {
			l.finish()
		}
	})()

	// A launch that fails is also terminated. Its error, not that event, must end the opening.
	err := l.start(ctx)
	if ctx.Err() != nil {
		err = nil
	} else if err == nil {
		err = l.wait(l.tracing)
	}
	l.detach()
	if err != nil {
		return 0, err
	}
	return l.conclude(), nil
}

func (l *lines) start(ctx context.Context) error {
	request, config, err := l.initialize(ctx)
	if err != nil {
		return err
	}
	return l.client.Start(ctx, request, config, func(ctx context.Context) error { return l.bindings.arm(ctx, l.client, l.options.When) })
}

func (l *lines) wait(ctx context.Context) error {
	if !l.launched() {
		if err := l.client.Sync(ctx); err != nil || l.bindings.hopeless() {
			return nil
		}
		if l.options.Target.URL == "" {
			l.bindings.reportUnbound(l.options.Stderr, "has not bound yet")
		}
		fmt.Fprintln(l.options.Stderr, "stepgate: tracing; Ctrl-C ends it")
	}
	var deadline <-chan time.Time
	if l.options.For > 0 {
		deadline = time.After(l.options.For)
	}
	select {
	case <-ctx.Done():
	case <-deadline:
	case <-l.client.Done():
		return l.client.Err()
	}
	return nil
}

// detach leaves the session, and returns once the hits that were on their way have been printed.
func (l *lines) detach() {
	l.leaving.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), detachTimeout)
	defer cancel()
	if l.options.When != "" {
		// After a launch that failed there is nothing to list.
		listed, _ := dapclient.Call(ctx, l.client, protocol.ListBreakpoints, protocol.ListBreakpointsArgs{})
		l.listed = listed.Items
	}
	// Without arguments the adapter ends what it launched, and leaves the rest
	// running. Should the request fail, closing the connection does the same.
	_ = l.client.Do(ctx, "disconnect", struct{}{}, nil)
	l.client.Close()
	<-l.client.Done()
}

func (l *lines) conclude() int {
	if l.dropped > 0 {
		fmt.Fprintf(l.options.Stderr, "stepgate: %d hits were dropped, because they came faster than they could be printed; narrow them with --when\n", l.dropped)
	}
	l.bindings.reportWarnings(l.options.Stderr)
	for _, point := range l.listed {
		if point.Hits == 0 && point.LastError != "" {
			fmt.Fprintf(l.options.Stderr, "stepgate: %s:%d: --when threw %s, which counts as false\n", point.File, point.Line, table.Printable(point.LastError))
		}
	}
	bound := l.bindings.reportUnbound(l.options.Stderr, "never bound")
	if l.launched() {
		return l.exitCode
	}
	if bound == 0 {
		return 1
	}
	return 0
}

func (l *lines) handle(event dapclient.Event) {
	l.dropped += event.Dropped
	if hit, ok := dapclient.As(event, protocol.HitEvent); ok {
		l.print(hit)
		return
	}
	var body struct {
		Breakpoint binding `json:"breakpoint"`
		ThreadID   int     `json:"threadId"`
		ExitCode   int     `json:"exitCode"`
	}
	if event.Decode(&body) != nil {
		return
	}
	switch event.Name {
	case "breakpoint":
		l.bindings.update(body.Breakpoint)
	case "stopped":
		// A debugger statement must not hold a program that would have run past it without us.
		_, _ = l.client.Continue(context.Background(), dap.ContinueArguments{ThreadId: body.ThreadID})
	case "exited":
		if !l.leaving.Load() {
			l.exitCode = body.ExitCode
		}
	case "terminated":
		l.finish()
	}
}

func (l *lines) print(hit protocol.Hit) {
	if l.options.MaxHits > 0 && l.hits >= l.options.MaxHits {
		return
	}
	l.hits++
	// A closed output, as after "| head", ends the trace too.
	if err := printHit(l.options.Stdout, hit, l.options.JSON); err != nil || l.hits == l.options.MaxHits {
		l.finish()
	}
}
