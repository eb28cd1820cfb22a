package trace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
	"stepgate/dapclient"
	"stepgate/logpoints"
)

const (
	// untilStopped stands for no timeout.
	untilStopped = 24 * time.Hour
	// evaluationLimit replaces it for a trigger's code, which Ctrl-C cannot stop, and which may loop in a live server.
	evaluationLimit = 30 * time.Second
	// endRetry is how often an interrupted survey asks the adapter to end a trace that may not have begun yet.
	endRetry = 100 * time.Millisecond
)

// survey is the view that reports the hits together at the end, as tables.
type survey struct {
	*Trace
	probes []protocol.Probe
}

// newSurvey makes a column of each expression in a template.
func newSurvey(t *Trace, points []point) (*survey, error) {
	var probes []protocol.Probe
	for _, p := range points {
		probe := protocol.Probe{File: p.file, Line: p.line, Function: p.function, When: t.options.When, Lines: t.options.Lines && p.line == 0}
		if p.template != nil {
			if !strings.Contains(*p.template, "{") {
				return nil, errNoPlace(*p.template)
			}
			template, err := logpoints.Parse(*p.template)
			if err != nil {
				return nil, err
			}
			probe.Values = template.Expressions()
		}
		probes = append(probes, probe)
	}
	return &survey{t, append(probes, t.options.Others...)}, nil
}

func (*survey) handle(dapclient.Event) {}

func (s *survey) show(ctx context.Context) (int, error) {
	traced, err := s.request(ctx)
	if err != nil {
		return 0, err
	}
	if s.options.JSON {
		encoder := json.NewEncoder(s.options.Stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(traced)
	} else {
		printTraced(table.New(s.options.Stdout), s.probes, traced)
	}
	switch {
	case s.launched():
		return *cmp.Or(traced.ExitCode, new(0)), err
	case traced.Trigger != nil && traced.Trigger.Error != "" && !slices.ContainsFunc(traced.Probes, func(report protocol.ProbeReport) bool { return report.Hits > 0 }),
		!slices.ContainsFunc(traced.Probes, func(report protocol.ProbeReport) bool { return report.Verified }):
		return 1, err
	}
	return 0, err
}

func (s *survey) request(ctx context.Context) (protocol.Traced, error) {
	args := protocol.TraceArgs{Probes: s.probes, Trigger: s.options.Trigger, MaxHits: s.options.MaxHits, MaxRows: s.options.MaxRows, TimeoutMS: int(cmp.Or(s.options.For, untilStopped).Milliseconds())}
	if s.options.For == 0 && s.options.Trigger != nil && s.options.Trigger.Evaluate != "" {
		args.TimeoutMS = int(evaluationLimit.Milliseconds())
	}
	if s.options.Trigger == nil {
		// A page that has loaded is still the user's to click in.
		args.SettleMS = new(args.TimeoutMS)
	}
	var err error
	if args.Subject, err = s.subject(ctx); err != nil {
		return protocol.Traced{}, err
	}
	if !s.launched() && s.options.Trigger == nil {
		fmt.Fprintln(s.options.Stderr, "stepgate: the tables follow when the trace ends; Ctrl-C ends it")
	}
	return CallUntil(ctx, s.client, protocol.Trace, args)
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

// subject names the target to a trace request. What that cannot open by itself is opened as an editor would.
func (s *survey) subject(ctx context.Context) (protocol.Subject, error) {
	t := s.options.Target
	request, config, err := s.initialize(ctx)
	switch {
	case err != nil:
		return protocol.Subject{}, err
	case len(t.Command) > 0:
		return protocol.Subject{Command: t.Command[0], Args: t.Command[1:]}, nil
	case t.PID != 0:
		return protocol.Subject{PID: t.PID}, nil
	case t.Attach == "" && len(config.RuntimeArgs) > 0:
		return protocol.Subject{URL: t.URL}, nil
	}
	return protocol.Subject{}, s.client.Start(ctx, request, config, func(context.Context) error { return nil })
}
