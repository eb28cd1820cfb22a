package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	maxSteps = 50
	// fetchPatience is how long a step waits for the fetches that followed it. One may be a long poll, which a later step ends.
	fetchPatience = 2 * time.Second
)

// step is one of a flow's. It has one of http, evaluation and onPage.
type step struct {
	// label names it in an error.
	label      string
	tool       string
	http       *protocol.HTTPTrigger
	evaluation *protocol.Trigger
	onPage     *dispatch.Step
}

func (s step) failed(err error) error {
	return protocol.Errorf(errcode.Of(err), "%s: %s", s.label, errcode.Message(err))
}

// readSteps refuses a flow that has a malformed step, before any is taken. trigger may be nil.
func readSteps(r *dispatch.Request, trigger *protocol.Trigger) (steps []step, err error) {
	if trigger == nil || trigger.Steps == nil {
		return nil, nil
	}
	if count := len(*trigger.Steps); count == 0 {
		return nil, protocol.Errorf(protocol.CodeMissingArg, `steps is empty; give at least one, such as {"click":{"text":"Save"}}`)
	} else if count > maxSteps {
		return nil, protocol.Errorf(protocol.CodeLimitExceeded, "a trigger takes at most %d steps; do the first ones with calls of their own", maxSteps)
	}
	for i, given := range *trigger.Steps {
		// An evaluation may have its file beside it, as in a trigger.
		if len(given) != 1 && (len(given) != 2 || given["evaluate"] == nil || given["file"] == nil) {
			return nil, protocol.Errorf(protocol.CodeInvalidArg, `step %d needs exactly one tool with its arguments, as in {"click":{"text":"Save"}}`, i+1)
		}
		s := step{tool: "evaluate"}
		for tool := range given {
			if len(given) == 1 {
				s.tool = tool
			}
		}
		s.label = fmt.Sprintf("step %d (%.40s)", i+1, s.tool)
		if err := s.read(r, given, trigger.File); err != nil {
			return nil, s.failed(err)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func (s *step) read(r *dispatch.Request, given protocol.Step, file string) (err error) {
	arguments := given[s.tool]
	switch s.tool {
	case "http":
		s.http = &protocol.HTTPTrigger{}
		if err := json.Unmarshal(arguments, s.http); err != nil {
			return errcode.InvalidArguments(s.tool, err)
		}
		return checkHTTPTrigger(r, s.http)
	case "evaluate":
		var code struct{ Expression, File string }
		if json.Unmarshal(arguments, &code.Expression) != nil {
			err = json.Unmarshal(arguments, &code)
		}
		if err != nil || code.Expression == "" || given["file"] != nil && json.Unmarshal(given["file"], &code.File) != nil {
			return protocol.Errorf(protocol.CodeInvalidArg, `give an expression, as in {"evaluate":"save()","file":"src/cart.ts"}`)
		}
		s.evaluation = &protocol.Trigger{Evaluate: code.Expression, File: cmp.Or(code.File, file)}
	default:
		s.onPage, err = r.NewStep(s.tool, arguments)
	}
	return err
}

// checkSteps refuses a flow that has a step with no session to go to.
func (st *stage) checkSteps() error {
	for _, s := range st.steps {
		var err error
		if s.onPage != nil {
			_, err = st.pageOf(s)
		} else if s.evaluation != nil && s.evaluation.File == "" {
			err = st.checkOneAudience()
		}
		if err != nil {
			return s.failed(err)
		}
	}
	return nil
}

func (st *stage) pageOf(s step) (*session.Session, error) {
	name := s.onPage.Session
	at := slices.IndexFunc(st.sessions, func(open *session.Session) bool { return open.Traits.HasPages && (name == "" || open.ID == name) })
	switch {
	case at < 0 && name == "":
		return nil, errNoPage("it")
	case at < 0:
		return nil, protocol.Errorf(protocol.CodeNoSession, "%.40q is not a page that this %s watches, which has %s", name, st.r.Name, session.List(st.sessions))
	case name == "":
		return st.sessions[at], st.checkOneAudience()
	}
	return st.sessions[at], nil
}

// takeSteps ends at the first step that fails.
func (st *stage) takeSteps(ctx context.Context, limit time.Duration, result *protocol.Triggered) {
	st.documents = map[*session.Session]string{}
	for i, s := range st.steps {
		var err error
		switch {
		case s.http != nil:
			if st.program != nil {
				err = st.awaitPort(ctx, s.http)
			}
			if err == nil {
				err = st.sendRequests(ctx, s.http, result)
			}
		case s.evaluation != nil:
			err = st.evaluateStep(ctx, s, limit, result)
		default:
			err = st.actOnPage(ctx, s, i == len(st.steps)-1, result)
		}
		if err != nil {
			result.Error = s.label + ": " + st.failure(ctx, err)
			return
		}
		result.Steps++
	}
}

func (st *stage) evaluateStep(ctx context.Context, s step, limit time.Duration, result *protocol.Triggered) error {
	var evaluated protocol.Triggered
	evaluate := func() error {
		if err := st.evaluate(ctx, s.evaluation, limit, &evaluated); err != nil || evaluated.Error == "" {
			result.Value = evaluated.Value
			return err
		}
		return protocol.Errorf(protocol.CodeThrew, "%s", evaluated.Error)
	}
	if page := st.audience(); page.Traits.HasPages {
		return st.follow(ctx, page, false, result, evaluate)
	}
	return evaluate()
}

// actOnPage tries again while the element is not there yet, or the page is at a pause that the stage resumes.
func (st *stage) actOnPage(ctx context.Context, s step, last bool, result *protocol.Triggered) error {
	page, err := st.pageOf(s)
	if err != nil {
		return err
	}
	return st.follow(ctx, page, last, result, func() (err error) {
		var answer json.RawMessage
		giveUp := time.Now().Add(appearPatience)
		_ = pollUntil(ctx, func() bool {
			st.resumeOwnPauses(ctx)
			answer, err = s.onPage.Do(ctx, page)
			code := errcode.Of(err)
			return err == nil || code != protocol.CodeNotFound && code != protocol.CodePaused || time.Now().After(giveUp)
		})
		if err == nil && s.onPage.Observes() && s.tool != protocol.WaitFor.Name {
			result.Value = values.Truncate(string(answer), maxTriggerTextChars)
		}
		return err
	})
}

// follow does something to a page, and waits for what that sets off: its pauses, its requests, and the load of a new document.
func (st *stage) follow(ctx context.Context, s *session.Session, last bool, result *protocol.Triggered, do func() error) error {
	page, err := onpage.Page(st.as(s))
	if err != nil {
		return err
	}
	// A document that came between two steps is waited for by the second.
	before, document := st.r.Registry.Sequence.Last(), cmp.Or(st.documents[s], page.Document())
	if err := do(); err != nil {
		return err
	}
	// Nothing moves behind a dialog, which is for the next step to answer.
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		_ = st.r.Registry.Await(waiting, func() bool { return s.OpenDialog() != nil })
	}()
	_ = pollUntil(waiting, func() bool { return s.Pause() == nil })
	began := time.Now()
	awaited := func(kind string, answered bool) bool {
		if kind == "Document" {
			// The page takes a moment to show one that has been answered.
			return !answered || page.Document() == document && time.Since(began) < appearPatience
		}
		return !answered && (last || time.Since(began) < fetchPatience)
	}
	requests := st.awaitRequests(waiting, s, before, awaited)
	if st.documents[s] = page.Document(); st.documents[s] != document {
		if err = page.AwaitLoad(waiting); errors.Is(err, context.Canceled) {
			err = nil
		}
		began = time.Now()
		requests = st.awaitRequests(waiting, s, before, awaited)
	}
	result.Requests = append(result.Requests, requests[:min(len(requests), maxFlowRequests-len(result.Requests))]...)
	return cmp.Or(ctx.Err(), err)
}
