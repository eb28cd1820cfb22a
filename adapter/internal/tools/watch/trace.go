package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/failures"
	"stepgate/adapter/internal/probes"
	"stepgate/adapter/internal/probes/check"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

const (
	defaultTraceTimeout = 10 * time.Second
	defaultSettle       = 300 * time.Millisecond
	// callPatience is how long a trace that could end waits for a call that it has seen start.
	callPatience = time.Second
	// cleanUpTimeout bounds the removal of probes from a program that has stopped answering.
	cleanUpTimeout = 12 * time.Second
	// silentCleanUpTimeout is its share for the probes of a program that has stopped answering.
	silentCleanUpTimeout = 500 * time.Millisecond

	defaultTraceRows = 20
	maxTraceRows     = 200
	// traceBytes is what an answer aims to stay under, unless it asks for rows or has many probes.
	traceBytes = 3400
	// probeBytes is the least room for a probe, and probeFrameBytes what it needs besides its rows.
	probeBytes      = 1100
	probeFrameBytes = 300
	// traceOutputBytes bounds the program's output in an answer. One without hits has more, since the reason may be there.
	traceOutputBytes, lonelyOutputBytes = 600, 2000
)

func (w *watcher) trace(ctx context.Context, r *dispatch.Request, args protocol.TraceArgs) (protocol.Traced, error) {
	return w.runTrace(ctx, r, args, nil)
}

func (w *watcher) liveTrace(ctx context.Context, r *dispatch.Request, args protocol.LiveTraceArgs) (protocol.Traced, error) {
	return w.runTrace(ctx, r, args.TraceArgs, &args)
}

// runTrace has live where a person watches.
func (w *watcher) runTrace(ctx context.Context, r *dispatch.Request, args protocol.TraceArgs, live *protocol.LiveTraceArgs) (result protocol.Traced, err error) {
	var stream *probes.Stream
	if live != nil && len(live.Messages) > 0 {
		send := func(hit protocol.Hit) { r.Output(protocol.HitEvent.Wire(), hitBytes(hit), hit) }
		stream, args.Probes, err = probes.NewStream(args.Probes, live.Messages, send)
	} else {
		err = check.Probes(args.Probes)
	}
	if err != nil {
		return result, err
	}
	progress := r.StartProgress("Tracing")
	defer progress.End()
	st, err := w.openStage(ctx, r, args.Subject, args.Trigger, opening{live: live, configure: func(_ *session.Session, options *engine.Options) {
		options.CompileProbes = session.MayCompile()
	}})
	if err != nil {
		return result, err
	}
	defer st.closeNoting(&result.Note)
	options := probes.Options{
		Owner: r.Client, Sessions: st.engines(), Labels: st.labels(), Disposable: st.fresh(), Private: st.own, Stream: stream, Requests: st.feedRequests,
		MaxHits: max(args.MaxHits, 0), MaxRows: min(cmp.Or(max(args.MaxRows, 0), defaultTraceRows), maxTraceRows),
		Compile: st.fresh() && session.MayCompile(),
	}
	if r.Registry.Options.Terminal != nil {
		options.FirstColumn = 1
	}
	run, err := probes.Arm(ctx, args.Probes, options)
	if err != nil {
		return result, err
	}
	if live != nil {
		r.Event(protocol.ArmedEvent.Wire(), protocol.Armed{Unbound: run.Unbound()})
	}
	result.Ended, result.Trigger = st.perform(ctx, run, timing{args.TimeoutMS, args.SettleMS, "hits"}, progress)
	var silent bool
	result.Stuck, silent = st.stuck(ctx, run, result.Ended)
	if result.Ended == protocol.EndedTimeout && st.fresh() {
		run.TimeUp(st.allowed, st.timeSetting())
	}

	cleaning, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	stopping := cleaning
	if silent {
		// The calls that remove the probes are sent all the same.
		stopping, cancel = context.WithTimeout(cleaning, silentCleanUpTimeout)
		defer cancel()
	}
	run.Stop(stopping)
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	if err := st.checkStarted(result.Ended); err != nil && stream == nil {
		return result, err
	}
	result.Crash, result.ExitCode, result.Note = st.crash(), st.exitCode(), st.note()
	if result.Output = st.output(cleaning, traceOutputBytes); run.State().Hits == 0 {
		result.Output = st.output(cleaning, lonelyOutputBytes)
	}
	result.Waiting = st.waiting(ctx, result.Ended, result.Stuck)
	budget := min(max(traceBytes, probeBytes*len(args.Probes)), st.answerBytes())
	if args.MaxRows > defaultTraceRows {
		budget = st.answerBytes()
	}
	for _, s := range st.sessions {
		run.Blame(s.Session, func() []failures.Failure { return st.failuresOf(cleaning, s) })
	}
	frame, _ := wire.Encode(result)
	result.Probes = run.Reports(cleaning, budget-len(frame)-probeFrameBytes*len(args.Probes))
	table.Squeeze(result.Probes, st.answerBytes()-len(frame))
	return result, nil
}

// checkStarted fails for a command in which there was nothing to watch.
func (st *stage) checkStarted(ended string) error {
	s := st.sessions[0]
	if st.program == nil || s.Root() != nil || s.Undebugged() != "" {
		return nil
	}
	why := "the command started no Node process. Check it"
	if ended == protocol.EndedTimeout {
		why = "time ran out, and the command had started no Node process yet. Check it, or raise " + st.timeSetting()
	}
	return protocol.Errorf(protocol.CodeLaunchFailed, "%s.%s", why, describe.LastOutput(s))
}

func (st *stage) labels() map[*engine.Session]probes.Label {
	labels := map[*engine.Session]probes.Label{}
	for _, s := range st.sessions {
		label := probes.Label{ID: s.ID, Side: "server"}
		if s.Traits.HasPages {
			label.Side = "page"
		}
		labels[s.Session] = label
	}
	return labels
}

// timeSetting returns the client's name for how long a trace may take.
func (st *stage) timeSetting() string {
	if st.r.Registry.Options.Terminal != nil {
		return "--for"
	}
	return "timeout_ms"
}

// listener is what hears the programs of a stage: a trace's probes, or a recorder.
type listener interface {
	Prepare(context.Context)
	State() probes.State
}

// timing holds a request's time limits, and the word for what its listener counts.
type timing struct {
	TimeoutMS int
	SettleMS  *int
	counted   string
}

// perform runs the programs and the trigger until the request has a reason to end.
func (st *stage) perform(ctx context.Context, run listener, args timing, progress *dapconn.Progress) (ended string, triggered *protocol.Triggered) {
	starting, asked := st.fresh(), st.endAsked.Next()
	if !starting {
		run.Prepare(ctx)
	}
	ctx, cancel, timeout := st.deadline(ctx, dispatch.Milliseconds(args.TimeoutMS, 0))
	defer cancel()
	st.start(ctx)
	fired := make(chan struct{})
	go func() {
		defer close(fired)
		if err := st.ready(ctx); err != nil {
			triggered = &protocol.Triggered{Error: st.failure(ctx, err)}
			return
		}
		if starting && (st.trigger != nil || st.url != "") {
			run.Prepare(ctx)
		}
		triggered = st.fire(ctx, timeout)
	}()

	settle := defaultSettle
	if args.SettleMS != nil {
		settle = dispatch.Milliseconds(*args.SettleMS, 0)
	}
	var firedAt time.Time
	ended = protocol.EndedTimeout
	_ = pollUntil(ctx, func() bool {
		state, now := run.State(), time.Now()
		progress.Update(fmt.Sprintf("%d %s", state.Hits, args.counted))
		if firedAt.IsZero() && isClosed(fired) {
			firedAt = now
		}
		quiet, patience := now.Sub(slices.MaxFunc([]time.Time{firedAt, state.Active}, time.Time.Compare)), time.Duration(0)
		if state.Busy {
			patience = callPatience
		}
		switch {
		case state.Full && (quiet >= patience && !firedAt.IsZero() || now.Sub(state.Active) >= callPatience || st.ended() != nil):
			ended = protocol.EndedMaxHits
		case st.ended() != nil:
			ended = protocol.EndedExit
		case isClosed(asked):
			ended = protocol.EndedAsked
		case firedAt.IsZero():
		case (st.trigger != nil || st.url != "") && quiet >= max(settle, patience):
			ended = protocol.EndedSettled
		case state.Deaf && !starting && st.trigger == nil:
			ended = protocol.EndedProbesOff
		}
		return ended != protocol.EndedTimeout
	})
	if ended == protocol.EndedExit {
		// The trigger is about to fail by itself, with a better reason than ours.
		select {
		case <-fired:
		case <-time.After(callPatience):
		}
	}
	cancel()
	<-fired
	return ended, triggered
}

// hitBytes is roughly what a hit holds while it waits to be written.
func hitBytes(hit protocol.Hit) int {
	bytes := len(hit.Message)
	for _, value := range hit.Vars {
		bytes += len(value)
	}
	return bytes
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
