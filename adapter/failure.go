package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"strings"
	"time"

	"github.com/google/go-dap"
	"go.uber.org/zap"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// codeOfFailure returns "" for nil, and for an error that has no code yet.
func codeOfFailure(err error) protocol.Code {
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		return failure.Code
	}
	return ""
}

// messageOf returns an error's text without its code.
func messageOf(err error) string {
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		return failure.Message
	}
	return err.Error()
}

func invalidArguments(name string, err error) error {
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) && mismatch.Field != "" {
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return protocol.Errorf(protocol.CodeInvalidArg, "%s: %s must be of type %s, not %s", name, field, mismatch.Type, mismatch.Value)
	}
	return protocol.Errorf(protocol.CodeInvalidArg, "%s: the arguments cannot be read: %v", name, err)
}

// endNoticeWait is how long a failure waits to learn why the connection to its program closed.
const endNoticeWait = time.Second

// explain gives a failure from below its code and its next step.
func (r *request) explain(ctx context.Context, err error) error {
	var known *protocol.Error
	var refusal *cdp.Error
	switch {
	case errors.As(err, &known):
		return known
	case ctx.Err() != nil:
		return protocol.Errorf(protocol.CodeCancelled, "%s was cancelled", r.name)
	case errors.Is(err, values.ErrStale):
		return errStaleHandle
	case errors.Is(err, values.ErrTimeout):
		return r.timedOut(ctx, "the evaluation did not finish in time and was given up", "Simplify the expression, or raise timeout_ms")
	case errors.Is(err, context.DeadlineExceeded):
		return r.timedOut(ctx, r.name+" timed out", "Try again, or allow it more time")
	case errors.Is(err, cdp.ErrClosed), errors.Is(err, context.Canceled):
		return r.targetGone(ctx)
	case errors.As(err, &refusal):
		return protocol.Errorf(protocol.CodeRuntime, "the runtime refused %v. Its state may have changed meanwhile; look again and retry", refusal)
	}
	r.hub.options.Logger.Error("unexpected failure", zap.String("request", r.name), zap.Error(err))
	return protocol.Errorf(protocol.CodeInternal, "%s failed unexpectedly: %v. Please report it", r.name, err)
}

func (r *request) targetGone(ctx context.Context) error {
	if r.session != nil {
		if end := r.session.awaitEnd(ctx); end != nil {
			return end.Err()
		}
	}
	return protocol.Errorf(protocol.CodeTargetGone, "the target went away during %s; list_targets shows what is left", r.name)
}

// awaitEnd gives a session that has lost a target a moment to end, and returns nil if it goes on.
func (s *session) awaitEnd(ctx context.Context) *engine.End {
	ctx, cancel := context.WithTimeout(ctx, endNoticeWait)
	defer cancel()
	_ = s.hub.await(ctx, func() bool { return s.Ended() != nil })
	return s.Ended()
}

// standardReasons holds the protocol's fixed words, which clients act on.
var standardReasons = map[protocol.Code]string{protocol.CodeCancelled: "cancelled", protocol.CodeNotPaused: "notStopped"}

// literally keeps a client from filling in what only looks like one of a format's variables.
var literally = strings.NewReplacer("{code}", "{_}code}", "{_}", "{_}_}")

// describeFailure returns the message and the body of a failed response.
func describeFailure(command string, err error) (string, dap.ErrorResponseBody) {
	code, text := cmp.Or(codeOfFailure(err), protocol.CodeInternal), messageOf(err)
	if len(text) > maxAnswerBytes/2 {
		text = values.Truncate(text, maxFailureChars)
	}
	failure := &dap.ErrorMessage{
		// Each kind of failure is to have a number of its own, which stays the same from release to release.
		Id:     int(crc32.ChecksumIEEE([]byte(code)) >> 1),
		Format: literally.Replace(text), Variables: map[string]string{"code": string(code)}, ShowUser: opensSession(command),
	}
	if failure.Format != text {
		failure.Variables["_"] = "{"
	}
	return cmp.Or(standardReasons[code], text), dap.ErrorResponseBody{Error: failure}
}
