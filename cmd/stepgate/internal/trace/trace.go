// Package trace prints what a program does in a terminal: lines as they are
// hit, or tables at the end. It is a DAP client.
package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

// Options says what to trace and for how long.
type Options struct {
	Target Target
	// Places holds the words of the command line: FILE#function, or FILE:LINE and perhaps a template.
	Places []string
	// When is the condition of every place, and Lines adds the lines that each function's calls ran.
	When  string
	Lines bool
	// Others holds the probes that have no place.
	Others  []protocol.Probe
	Trigger *protocol.Trigger
	// MaxHits and For end the trace, unless they are 0.
	MaxHits, MaxRows int
	For              time.Duration
	JSON             bool
	// Interrupt is the cause with which Ctrl-C ends Run's context.
	Interrupt error
	// Hits go to Stdout, and everything else that the trace has to say to Stderr.
	Stdout, Stderr *os.File
}

func (t *Trace) launched() bool { return len(t.options.Target.Command) > 0 }

const (
	// untilStopped stands for no timeout.
	untilStopped = 24 * time.Hour
	// evaluationLimit replaces it for a trigger's code, which Ctrl-C cannot stop, and which may loop in a live server.
	evaluationLimit = 30 * time.Second
	// interruptGrace is how long a command may take to end by itself after Ctrl-C, which the terminal sends it too.
	interruptGrace = 2 * time.Second
	// endRetry is how often the adapter is asked to end a trace that may not have begun yet.
	endRetry = 100 * time.Millisecond
)

// Trace is a trace that is ready to run, once.
type Trace struct {
	options Options
	points  []point
	args    protocol.LiveTraceArgs
	// finish ends the trace early.
	finish context.CancelFunc
	// dropped belongs to the event handler until the client has been synced.
	dropped int
}

// New checks the options. Lines that all have templates are printed as they are hit, and anything else as tables.
func New(options Options) (*Trace, error) {
	points, err := parsePoints(options.Places)
	if err != nil {
		return nil, err
	}
	if len(points)+len(options.Others) == 0 {
		return nil, errors.New("say what to trace: FILE:LINE TEMPLATE, FILE#function, --exceptions, --requests or --writes EXPR")
	}
	t := &Trace{options: options, points: points}
	args := &t.args
	streams := options.Trigger == nil && len(options.Others) == 0 && !slices.ContainsFunc(points, func(p point) bool { return p.template == nil })
	for _, p := range points {
		probe := protocol.Probe{File: p.file, Line: p.line, Column: max(p.column-1, 0), Function: p.function, When: options.When, Lines: options.Lines && p.line == 0}
		switch {
		case streams && *p.template == "":
			return nil, fmt.Errorf("%s has an empty template: say what to print, such as 'total={total}', or leave it out", p.word)
		case streams:
			probe.File, args.Messages = p.source(), append(args.Messages, *p.template)
		case p.template != nil:
			if probe.Values, err = p.columns(); err != nil {
				return nil, err
			}
		}
		args.Probes = append(args.Probes, probe)
	}
	args.Probes = append(args.Probes, options.Others...)
	args.Trigger, args.MaxHits, args.MaxRows = options.Trigger, options.MaxHits, options.MaxRows
	limit := untilStopped
	if trigger := options.Trigger; trigger != nil && (trigger.Evaluate != "" || trigger.Steps != nil && slices.ContainsFunc(*trigger.Steps, evaluates)) {
		limit = evaluationLimit
	}
	if args.TimeoutMS = int(max(cmp.Or(options.For, limit).Milliseconds(), 1)); options.Trigger == nil {
		// A page that has loaded is still the user's to click in.
		args.SettleMS = new(args.TimeoutMS)
	}
	return t, nil
}

func evaluates(step protocol.Step) bool { return step[protocol.Evaluate.Name] != nil }

func (t *Trace) streams() bool { return len(t.args.Messages) > 0 }

// Run traces until the program exits, a limit is reached or ctx ends, and
// closes conn. It returns the exit code for stepgate.
func (t *Trace) Run(ctx context.Context, conn io.ReadWriteCloser) (int, error) {
	var tracing context.Context
	tracing, t.finish = context.WithCancel(context.WithoutCancel(ctx))
	defer t.finish()
	defer context.AfterFunc(ctx, func() {
		if t.streams() && t.launched() && errors.Is(context.Cause(ctx), t.options.Interrupt) {
			time.AfterFunc(interruptGrace, t.finish)
		} else {
			t.finish()
		}
	})()

	client := dapclient.New(conn, dapclient.Options{OnEvent: t.handle})
	defer client.Close()
	var traced protocol.Traced
	err := t.options.Target.address(ctx, client, &t.args)
	if err == nil {
		traced, err = CallUntil(tracing, client, protocol.LiveTrace, t.args)
	}
	if err == nil {
		// The last hits may not have been printed yet.
		err = client.Sync(context.WithoutCancel(ctx))
	}
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return 0, errors.New(refusal.Message)
	} else if err != nil {
		return 0, err
	}
	return t.exitCode(traced), t.conclude(traced)
}

// CallUntil sends a trace or a profile, and has it end and report when ctx does. Cancelling it would lose what it has seen.
func CallUntil[In, Out any](ctx context.Context, client *dapclient.Client, command protocol.Command[In, Out], args In) (Out, error) {
	calling, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	defer context.AfterFunc(ctx, func() {
		for calling.Err() == nil {
			_, _ = dapclient.Call(calling, client, protocol.EndTrace, protocol.None{})
			time.Sleep(endRetry)
		}
	})()
	return dapclient.Call(calling, client, command, args)
}

func (t *Trace) exitCode(traced protocol.Traced) int {
	switch {
	case t.launched():
		return *cmp.Or(traced.ExitCode, new(0))
	case traced.Trigger != nil && traced.Trigger.Error != "" && !slices.ContainsFunc(traced.Probes, func(report protocol.ProbeReport) bool { return report.Hits > 0 }),
		!slices.ContainsFunc(traced.Probes, func(report protocol.ProbeReport) bool { return report.Verified }):
		return 1
	}
	return 0
}
