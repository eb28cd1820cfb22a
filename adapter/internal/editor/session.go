package editor

import (
	"context"
	"encoding/json"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

func (e *editor) launch(ctx context.Context, r *dispatch.Request, config protocol.LaunchConfig) (protocol.None, error) {
	return protocol.None{}, e.openFirst(ctx, r, opening{launch: true, config: config})
}

func (e *editor) attach(ctx context.Context, r *dispatch.Request, config attachArguments) (protocol.None, error) {
	return protocol.None{}, e.openFirst(ctx, r, opening{config: config.LaunchConfig})
}

// opening is a launch or attach request.
type opening struct {
	launch bool
	config protocol.LaunchConfig
	// usedHandles counts those of the runs before a restart, which the editor's console still holds.
	usedHandles int
}

func (o opening) joins() bool {
	_, joins, _ := dapconn.WantedSession(o.config)
	return joins && !o.launch
}

func (o opening) undebugged() bool { return o.launch && o.config.NoDebug }

// reattaches reports whether the program is expected back at the same port when it ends, as under nodemon.
func (o opening) reattaches() bool {
	kind, _ := kindOf(o.config)
	wanted := o.config.Restart != nil && o.config.Restart != false
	return wanted && !o.launch && !o.joins() && kind == protocol.KindNode && o.config.ProcessID == "" && o.config.WebsocketAddress == "" && o.config.Type != "bun"
}

type attachArguments struct{ protocol.LaunchConfig }

// Effect implements protocol.Escalating.
func (a attachArguments) Effect() protocol.Effect {
	switch {
	case a.ProcessID != "" || a.Recording != "":
		return protocol.RunCode
	case a.ContinueOnAttach:
		return protocol.Act
	}
	return protocol.Observe
}

func (e *editor) openFirst(ctx context.Context, r *dispatch.Request, how opening) error {
	if s := e.client.Bound(); s != nil {
		return protocol.Errorf(protocol.CodeInvalidArg, "this connection already has %s; use restart, or another connection", s.ID)
	}
	if e.recorded.Load() != nil {
		return protocol.Errorf(protocol.CodeInvalidArg, "this connection already has a recording; use restart, or another connection")
	}
	for _, name := range ignoredAttributes(r.Raw, how) {
		e.conn.Say("console", "stepgate ignores the attribute \""+name+"\"")
	}
	return e.openSession(ctx, r, how)
}

// openSession starts, attaches to or joins a session, and binds the connection to it.
func (e *editor) openSession(ctx context.Context, r *dispatch.Request, how opening) error {
	progress := r.StartProgress("Starting to debug")
	defer progress.End()
	e.mu.Lock()
	e.opening, e.reattaches = how, how.reattaches()
	e.mu.Unlock()

	if how.plays() {
		return e.openRecorded(ctx, r, how)
	}
	open := e.startSession
	if how.joins() {
		open = joinSession
	}
	s, err := open(ctx, r, how)
	if err != nil {
		return err
	}
	r.Session = s
	e.bind(s)
	e.applyRequested(ctx, s)
	if e.isConfigured() {
		e.letRun(s)
	}
	return nil
}

func joinSession(_ context.Context, r *dispatch.Request, how opening) (*session.Session, error) {
	name, _, err := dapconn.WantedSession(how.config)
	if err != nil {
		return nil, err
	}
	id, _ := session.OwnID(name)
	s, err := r.Choose(id, protocol.NeedsSession)
	if err != nil {
		return nil, err
	}
	if end := s.Ended(); end != nil {
		return nil, end.Err()
	}
	s.Join(r.Client)
	return s, nil
}

func (e *editor) isConfigured() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.configured
}

// replayedLogs is how many of the earlier console entries a client gets when it attaches or joins.
const replayedLogs = 100

// bind starts the session's events, after those that tell the client where things stand.
func (e *editor) bind(s *session.Session) {
	e.client.Bind(s)
	// This does nothing for a client that launched the program, which has listened from its start.
	e.subscribe(s, func(now session.State) {
		for _, t := range now.Targets {
			e.relay(s, engine.TargetStarted{Target: t})
		}
		for _, entry := range journal.Newest(s.Journal.Console.Between(0, now.Logged), replayedLogs) {
			e.relay(s, engine.Logged{Entry: entry})
		}
		e.relayPauses(s, now)
		if now.End != nil {
			e.relay(s, engine.Ended{End: *now.End})
		}
	})
}

func (e *editor) subscribe(s *session.Session, catchUp func(session.State)) {
	s.Subscribe(e.client, func(event session.Event) { e.relay(s, event) }, catchUp)
}

func (e *editor) relayPauses(s *session.Session, now session.State) {
	for _, pause := range now.Pauses {
		e.relay(s, engine.Stopped{Pause: pause})
	}
}

// unbind stops the session's events.
func (e *editor) unbind(s *session.Session) {
	e.endWatches()
	last := s.Unsubscribe(e.client)
	for _, pause := range last.Pauses {
		e.relay(s, engine.Continued{Pause: pause})
	}
	for _, t := range last.Targets {
		e.relay(s, engine.TargetEnded{Target: t})
	}
	e.client.Bind(nil)
}

func (e *editor) configurationDone(_ context.Context, r *dispatch.Request, _ protocol.None) (protocol.None, error) {
	configure := func() (was bool) {
		e.mu.Lock()
		defer e.mu.Unlock()
		was, e.configured = e.configured, true
		return was
	}
	s := e.client.Bound()
	if s == nil {
		configure()
		return protocol.None{}, nil
	}
	repeated := false
	s.BetweenEvents(e.client, func(now session.State) {
		if repeated = configure(); !repeated {
			e.relayPauses(s, now)
		}
	})
	if !repeated {
		e.letRun(s)
	}
	return protocol.None{}, nil
}

// letRun releases a session once the client that opened it is configured.
func (e *editor) letRun(s *session.Session) {
	how := e.lastOpening()
	if how.joins() {
		return
	}
	s.Release()
	if url := pageOf(how.config); how.launch && s.Browser != nil && url != "" {
		// The load may reach a breakpoint, so no request waits for it.
		go func() {
			if err := s.LoadFirstPage(s.Registry.Context(), url, nil); err != nil && s.Ended() == nil {
				e.conn.Say("stderr", "stepgate: "+errcode.Message(err))
			}
		}()
	}
}

type restartArguments struct {
	Arguments json.RawMessage
}

func (e *editor) restart(ctx context.Context, r *dispatch.Request, args restartArguments) (protocol.None, error) {
	s := r.Session
	how := e.lastOpening()
	if s.SharedBeyond(r.Client) && s.Ended() == nil || how.joins() {
		return protocol.None{}, protocol.Errorf(protocol.CodeDenied, "%s is shared with another client, whose session a restart would end; disconnect and start a new one", s.ID)
	}
	how, err := e.reopening(args)
	if err != nil {
		return protocol.None{}, err
	}
	e.unbind(s)
	s.Leave(r.Client)
	how.usedHandles = s.Handles.Count()
	return protocol.None{}, e.reopen(ctx, r, how)
}

// reopening returns the last opening, with the configuration that a restart brings, if any.
func (e *editor) reopening(args restartArguments) (opening, error) {
	how := e.lastOpening()
	if len(args.Arguments) > 0 && string(args.Arguments) != "null" {
		how.config = protocol.LaunchConfig{}
		if err := json.Unmarshal(dapconn.WithoutEmptyTables(args.Arguments), &how.config); err != nil {
			return how, errcode.InvalidArguments("restart", err)
		}
	}
	return how, nil
}

func (e *editor) reopen(ctx context.Context, r *dispatch.Request, how opening) error {
	err := e.openSession(ctx, r, how)
	if err != nil {
		e.conn.Event("terminated", nil)
	}
	return err
}

// terminate is what an editor's stop button sends, so in a shared session it only leaves.
func (e *editor) terminate(ctx context.Context, r *dispatch.Request, _ dap.TerminateArguments) (protocol.None, error) {
	s := r.Session
	if s.SharedBeyond(r.Client) && s.Ended() == nil {
		e.conn.Say("console", "stepgate: "+s.ID+" runs on, since another client is in it")
		e.depart(s, s.Leave)
		return protocol.None{}, nil
	}
	s.AnnounceMove(r.Client, "ended the program")
	e.endProgram(ctx, s)
	return protocol.None{}, nil
}

func (e *editor) endProgram(ctx context.Context, s *session.Session) {
	e.mu.Lock()
	e.reattaches = false
	e.mu.Unlock()
	s.Terminate(ctx)
}

// depart takes the client out of its session by way of leave.
func (e *editor) depart(s *session.Session, leave func(*session.Client)) {
	toldOfEnd := s.Ended() != nil
	e.unbind(s)
	leave(e.client)
	if !toldOfEnd {
		e.conn.Event("terminated", nil)
	}
}

type disconnectArguments struct {
	// TerminateDebuggee defaults to true for a launched program, and to false for an attached one.
	TerminateDebuggee *bool
}

// disconnect never ends a program that another client uses.
func (e *editor) disconnect(ctx context.Context, r *dispatch.Request, args disconnectArguments) (protocol.None, error) {
	// A launch that is still under way has nobody left to serve.
	e.conn.CancelOthers(r.Seq)
	s := e.client.Bound()
	if s == nil {
		return protocol.None{}, nil
	}
	leave := s.Leave
	if terminate := args.TerminateDebuggee; terminate != nil && *terminate == !s.Launched && !s.SharedBeyond(r.Client) {
		if !*terminate {
			leave = s.Abandon
		} else if err := r.Authorize(ctx, protocol.NeedsSession, protocol.RunCode, args); err != nil {
			e.conn.Say("console", "stepgate: the program runs on: "+errcode.Message(err))
		} else {
			e.endProgram(ctx, s)
		}
	}
	e.depart(s, leave)
	return protocol.None{}, nil
}
