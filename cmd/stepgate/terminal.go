package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/google/go-dap"

	"stepgate/adapter"
	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/trace"
	"stepgate/dapclient"
)

// ask sends one request to an adapter of its own, which ends with the answer.
// terminal is for a program that the request launches, and may be nil.
func ask[In, Out any](ctx context.Context, a *app, terminal *adapter.Terminal, request protocol.Command[In, Out], args In) (answer Out, err error) {
	hub := a.newHub(terminal)
	defer hub.Close()
	client := dapclient.New(a.connect(hub, a.grant("")), dapclient.Options{})
	defer client.Close()
	call := dapclient.Call[In, Out]
	if request.Name == protocol.Profile.Name || request.Name == protocol.Record.Name {
		call = trace.CallUntil[In, Out]
	}
	if _, err = client.Initialize(ctx, dap.InitializeRequestArguments{AdapterID: "stepgate", LinesStartAt1: true}); err == nil {
		answer, err = call(ctx, client, request, args)
	}
	// The code of a refusal is for programs.
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		err = errors.New(refusal.Message)
	}
	return answer, err
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
