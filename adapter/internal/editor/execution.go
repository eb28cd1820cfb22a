package editor

import (
	"context"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

type threadArguments struct{ ThreadID int }

func thread(s *session.Session, id int) (*engine.Target, error) {
	for _, t := range s.Targets() {
		if t.Thread == id {
			return t, nil
		}
	}
	return nil, protocol.Errorf(protocol.CodeNotFound, "there is no thread %d; it may have ended. The threads request lists the live ones", id)
}

func pauseOf(s *session.Session, id int) (*engine.Pause, error) {
	t, err := thread(s, id)
	if err != nil {
		return nil, err
	}
	if pause := t.Pause(); pause != nil {
		return pause, nil
	}
	return nil, protocol.Errorf(protocol.CodeNotPaused, "thread %d is not paused; pause it, or wait for a breakpoint", id)
}

func frameOf(s *session.Session, id int) (*engine.Frame, error) {
	to, err := s.Handles.Get(id)
	if err == nil && (to.Frame == nil || to.Scope != nil || to.Object != nil) {
		err = handles.ErrUnknown
	}
	return to.Frame, err
}

// moveThread makes the handler of a step, or without a kind of continue.
func moveThread(kind backend.StepKind) dispatch.Handler[threadArguments, any] {
	return func(ctx context.Context, r *dispatch.Request, args threadArguments) (any, error) {
		pause, err := pauseOf(r.Session, args.ThreadID)
		if err == nil {
			err = r.Session.Move(ctx, r.Client, pause, kind)
		}
		if kind == 0 {
			return continued{}, err
		}
		return protocol.None{}, err
	}
}

func pauseThread(ctx context.Context, r *dispatch.Request, args threadArguments) (protocol.None, error) {
	t, err := thread(r.Session, args.ThreadID)
	if err == nil && t.Pause() == nil {
		if err := t.Traits.Runtime.Refuse(ability.Pause); err != nil {
			return protocol.None{}, err
		}
		if obstacle := r.Session.RequestPause(ctx, r.Client, t); obstacle != "" {
			r.Event("output", output{Category: "important", Output: "stepgate: " + obstacle + "\n"})
		}
	}
	return protocol.None{}, err
}

func restartFrame(ctx context.Context, r *dispatch.Request, args dap.RestartFrameArguments) (protocol.None, error) {
	frame, err := frameOf(r.Session, args.FrameId)
	if err != nil {
		return protocol.None{}, err
	}
	if frame.CanRestart() {
		r.Session.AnnounceMove(r.Client, "restarted a frame")
	}
	return protocol.None{}, frame.Restart(ctx)
}

func (e *editor) threads(_ context.Context, r *dispatch.Request, _ protocol.None) (dap.ThreadsResponseBody, error) {
	body := dap.ThreadsResponseBody{Threads: []dap.Thread{}}
	if s := e.client.Bound(); s != nil {
		for _, t := range s.Targets() {
			body.Threads = append(body.Threads, dap.Thread{Id: t.Thread, Name: threadName(t)})
		}
	}
	return body, nil
}

type stackFrame struct {
	ID     int         `json:"id"`
	Name   string      `json:"name"`
	Source *dap.Source `json:"source,omitempty"`
	place
	CanRestart       bool   `json:"canRestart"`
	PresentationHint string `json:"presentationHint,omitempty"`
}

type stackTraceBody struct {
	StackFrames []stackFrame `json:"stackFrames"`
	TotalFrames int          `json:"totalFrames"`
}

func (e *editor) stackTrace(ctx context.Context, r *dispatch.Request, args dap.StackTraceArguments) (stackTraceBody, error) {
	pause, err := pauseOf(r.Session, args.ThreadId)
	if err != nil {
		return stackTraceBody{}, err
	}
	// A row without a source, which editors show as a label, leads each async part.
	type row struct {
		frame *engine.Frame
		label bool
	}
	var rows []row
	for _, frame := range pause.Frames {
		if frame.Boundary != "" {
			rows = append(rows, row{frame, true})
		}
		rows = append(rows, row{frame, false})
	}
	body := stackTraceBody{StackFrames: []stackFrame{}, TotalFrames: len(rows)}
	rows = rows[min(max(args.StartFrame, 0), len(rows)):]
	if args.Levels > 0 {
		rows = rows[:min(args.Levels, len(rows))]
	}
	s, dialect := r.Session, e.speaks()
	for _, row := range rows {
		frame := row.frame
		if row.label {
			label := &engine.Frame{Pause: pause}
			label.Index, label.Spot = frame.Index, frame.Spot
			id := s.Handles.Add(handles.Referent{Target: pause.Target, Pause: pause, Frame: label})
			body.StackFrames = append(body.StackFrames, stackFrame{ID: id, Name: frame.Boundary, PresentationHint: "label"})
			continue
		}
		location := frame.Location(ctx)
		described := stackFrame{
			ID:   s.Handles.Add(handles.Referent{Target: pause.Target, Pause: pause, Frame: frame}),
			Name: frame.Name(ctx), Source: e.describeSource(s, location.Source), place: dialect.place(location.Position), CanRestart: frame.CanRestart(),
		}
		if location.Skipped() && frame.Index > 0 {
			described.PresentationHint, described.Source.PresentationHint = "subtle", "deemphasize"
		}
		body.StackFrames = append(body.StackFrames, described)
	}
	return body, nil
}
