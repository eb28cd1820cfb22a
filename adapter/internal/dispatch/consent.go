package dispatch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// maxQuestions bounds the questions that one client has yet to answer. Past it the oldest goes.
const maxQuestions = 64

// question is a request that waits for a person. The request has failed with
// its text, and the client repeats it after protocol.Confirm. Nothing is held
// open meanwhile, which is the only way that MCP without sessions can ask.
type question struct {
	text string
	// request is the hash of the request's name and arguments.
	request [sha256.Size]byte
	at      subject
	// reason, if set, is why only a yes will do.
	reason string
	answer string
}

// questions holds one client's.
type questions struct {
	mu   sync.Mutex
	open []question
}

func (qs *questions) add(q question) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.open = append(qs.open[max(0, len(qs.open)+1-maxQuestions):], q)
}

// takeAnswered removes and returns the answered question of a request.
func (qs *questions) takeAnswered(request [sha256.Size]byte) (question, bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	at := slices.IndexFunc(qs.open, func(q question) bool { return q.request == request && q.answer != "" })
	if at < 0 {
		return question{}, false
	}
	q := qs.open[at]
	qs.open = slices.Delete(qs.open, at, at+1)
	return q, true
}

func confirm(_ context.Context, r *Request, args protocol.ConfirmArgs) (protocol.None, error) {
	if !slices.Contains([]string{protocol.AnswerYes, protocol.AnswerNo, protocol.AnswerUnasked}, args.Answer) {
		return protocol.None{}, protocol.Errorf(protocol.CodeInvalidArg, "answer must be yes, no or unasked")
	}
	qs := &r.dispatcher.questions
	qs.mu.Lock()
	defer qs.mu.Unlock()
	// The newest, since an older one with the same text may have been abandoned.
	for i := len(qs.open) - 1; i >= 0; i-- {
		if q := &qs.open[i]; q.text == args.Question && q.answer == "" {
			q.answer = args.Answer
			return protocol.None{}, nil
		}
	}
	return protocol.None{}, protocol.Errorf(protocol.CodeDenied, "that question is not open, so nothing was confirmed; make the call again")
}

// seekConsent asks the guard, and then a person if the guard or the grant calls for one.
func (r *Request) seekConsent(ctx context.Context, action policy.Action, at subject, confirmed bool) error {
	if r.isStep {
		return r.guardStep(ctx, action)
	}
	request := sha256.Sum256(append([]byte(r.Name+" "), r.Raw...))
	if q, answered := r.dispatcher.questions.takeAnswered(request); answered {
		if q.at != at && q.answer == protocol.AnswerYes {
			return errMoved(action.Request, at)
		}
		return q.verdict(action)
	}

	var verdict policy.Verdict
	if r.Grant.Guard != nil {
		verdict = r.Grant.Guard(ctx, action)
	}
	q := question{request: request, at: at, text: fmt.Sprintf("Allow %s%s?\n\n%s", action.Request, at.phrase(), action.Code)}
	switch {
	case verdict.Block:
		return errBlocked(action, verdict)
	case verdict.Confirm:
		q.reason = verdict.Reason
		q.text += "\n\nYou are asked because " + q.reason
	case !confirmed || r.Grant.Confirm == policy.Unconfirmed:
		return nil
	case r.Grant.Confirm == policy.ConfirmAlways:
		q.reason = "--require-human-approval (CDP_REQUIRE_HUMAN_APPROVAL) is on"
	}
	if !r.route.custom {
		// The standard protocol has no way to ask.
		q.answer = protocol.AnswerUnasked
		return q.verdict(action)
	}
	r.dispatcher.questions.add(q)
	return protocol.Errorf(protocol.CodeUnconfirmed, "%s", q.text)
}

func (q question) verdict(action policy.Action) error {
	switch {
	case q.answer == protocol.AnswerNo:
		return protocol.Errorf(protocol.CodeDenied, "the user declined %s, so nothing was done. Ask them how to go on", action.Request)
	case q.answer == protocol.AnswerUnasked && q.reason != "":
		return protocol.Errorf(protocol.CodeDenied,
			"%s needs a person's approval because %s, and this client cannot ask one. Use an MCP client that supports elicitation", action.Request, q.reason)
	}
	return nil
}

func errBlocked(action policy.Action, verdict policy.Verdict) error {
	return protocol.Errorf(protocol.CodeDenied, "%s was not run, since %s", action.Request, verdict.Reason)
}

func errMoved(tool string, now subject) error {
	return protocol.Errorf(protocol.CodeDenied, "the target changed to %s while %s was being approved, so nothing was done. Call again", now, tool)
}
