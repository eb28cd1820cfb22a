package v8

import (
	"context"
	"errors"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

// CompileScript compiles a classic script of ours in an execution context, and does not run it. With keep it returns the script's id.
func CompileScript(ctx context.Context, session *cdp.Session, contextID int, text string, keep bool) (id string, err error) {
	var reply struct {
		ScriptID         string
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	params := cdp.Params{"expression": text + backend.OwnScript, "sourceURL": "", "persistScript": keep, "executionContextId": contextID}
	if err = session.Call(ctx, "Runtime.compileScript", params, &reply); err == nil && reply.ExceptionDetails != nil {
		err = errors.New(reply.ExceptionDetails.Exception.Description)
	}
	return reply.ScriptID, err
}
