package dapclient_test

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/google/go-dap"

	"stepgate/adapter"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

// The adapter here is stepgate's, in the same process. Any connection to any adapter will do.
func Example() {
	ctx := context.Background()
	hub := adapter.New(adapter.Options{})
	defer hub.Close()
	ours, theirs := net.Pipe()
	go func() { _ = hub.Serve(ctx, theirs, policy.Full()) }()

	client := dapclient.New(ours, dapclient.Options{})
	defer client.Close()
	capabilities, err := client.Initialize(ctx, dap.InitializeRequestArguments{AdapterID: "stepgate", LinesStartAt1: true, ColumnsStartAt1: true})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("logpoints:", capabilities.SupportsLogPoints)

	// A custom request is typed by its Command. The adapter's refusal has a code.
	_, err = dapclient.Call(ctx, client, protocol.ListScripts, protocol.ListScriptsArgs{})
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		fmt.Println("refused:", refusal.Code)
	}
	// Output:
	// logpoints: true
	// refused: no_session
}
