package browser

import (
	"context"
	"encoding/json"
	"time"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// Evaluated is V8's own account of an evaluation.
type Evaluated struct {
	JSON json.RawMessage
	// Unserializable is set in place of JSON for a value such as NaN or 1n.
	Unserializable string
	Threw          bool
	Thrown         string
}

type exceptionDetails struct {
	Text, URL string
	Exception *backend.Value
}

// EvaluateToJSON evaluates in a target that has neither a debugger nor our helper.
func EvaluateToJSON(ctx context.Context, t *engine.Target, expression string, awaitPromise bool, timeout time.Duration) (Evaluated, error) {
	var reply struct {
		Result struct {
			Value               json.RawMessage
			UnserializableValue string
		}
		ExceptionDetails *exceptionDetails
	}
	err := v8.SessionOf(t.Backend).Call(ctx, "Runtime.evaluate", cdp.Params{
		"expression": expression, "returnByValue": true, "awaitPromise": awaitPromise, "timeout": timeout.Milliseconds(),
	}, &reply)
	if reply.ExceptionDetails != nil {
		return Evaluated{Threw: true, Thrown: describeThrow(reply.ExceptionDetails)}, err
	}
	return Evaluated{JSON: reply.Result.Value, Unserializable: reply.Result.UnserializableValue}, err
}

// FollowLog gives add each console call, uncaught error and message of the browser's own in a
// target, which needs no debugger for it. add runs on the connection's reader, and must not block.
func FollowLog(t *engine.Target, add func(protocol.AppLog)) {
	v8.SessionOf(t.Backend).Listen(func(event cdp.Event) {
		if entry, ok := appLogOf(event); ok {
			add(entry)
		}
	})
	v8.SessionOf(t.Backend).Send("Log.enable", nil)
}

func appLogOf(event cdp.Event) (protocol.AppLog, bool) {
	if event.Method != "Runtime.consoleAPICalled" && event.Method != "Runtime.exceptionThrown" && event.Method != "Log.entryAdded" {
		return protocol.AppLog{}, false
	}
	var e struct {
		Type             string
		Args             []*backend.Value
		Timestamp        float64
		StackTrace       struct{ CallFrames []struct{ URL string } }
		ExceptionDetails *exceptionDetails
		Entry            *struct {
			Source, Level, Text, URL string
			Timestamp                float64
		}
	}
	if json.Unmarshal(event.Params, &e) != nil {
		return protocol.AppLog{}, false
	}
	entry := protocol.AppLog{TS: int64(e.Timestamp)}
	switch {
	case e.Entry != nil:
		entry = protocol.AppLog{TS: int64(e.Entry.Timestamp), Level: e.Entry.Level, Text: e.Entry.Text, Source: e.Entry.Source, URL: e.Entry.URL}
	case e.ExceptionDetails != nil:
		entry.Level, entry.Source, entry.Text, entry.URL = "error", "exception", describeThrow(e.ExceptionDetails), e.ExceptionDetails.URL
	default:
		entry.Level, entry.Source, entry.Text = e.Type, protocol.SourceConsole, values.ConsoleText(e.Args)
		if frames := e.StackTrace.CallFrames; len(frames) > 0 {
			entry.URL = frames[0].URL
		}
	}
	return entry, true
}

func describeThrow(details *exceptionDetails) string {
	switch thrown := details.Exception; {
	case thrown == nil:
		return details.Text
	case thrown.Subtype == "error":
		return thrown.Description
	default:
		return details.Text + " " + values.Preview(thrown)
	}
}
