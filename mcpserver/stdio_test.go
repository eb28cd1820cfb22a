package mcpserver_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"stepgate/mcpserver"
)

func TestBatchesAreForTheVersionsThatHaveThem(t *testing.T) {
	const batch = `[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"},7,{"jsonrpc":"2.0","id":"b","method":"ping"}]`
	lastLines := func(version string, lines ...string) []string {
		server := mcpserver.New(mcpserver.Options{})
		defer server.Close()
		input := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + version + `"}}` + "\n" + strings.Join(lines, "\n")
		var output bytes.Buffer
		if err := server.ServeStdio(t.Context(), strings.NewReader(input), &output); err != nil {
			t.Fatal(err)
		}
		return slices.DeleteFunc(slices.Collect(strings.Lines(output.String())), func(line string) bool { return strings.Contains(line, "serverInfo") })
	}

	got := lastLines("2025-03-26", `[{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}]`, batch)
	var responses []reply
	if len(got) != 1 || json.Unmarshal([]byte(got[0]), &responses) != nil {
		t.Fatalf("got %q, want one array", got)
	}
	codes := map[any]int{}
	for _, response := range responses {
		codes[response.ID] = response.Error.Code
	}
	if want := map[any]int{"a": 0, "b": 0, nil: -32600}; len(responses) != len(want) || !maps.Equal(codes, want) {
		t.Errorf("got %s", got[0])
	}
	if got := lastLines("2025-06-18", batch); len(got) != 1 || !strings.Contains(got[0], "batches belong to") {
		t.Errorf("a later version got %q, want a refusal", got)
	}
}

// The SDK finds DropResponse through an interface in an internal package, so the
// compiler would not notice if an upgrade renamed it or stopped calling it.
func TestTheSDKTellsStdioToDropACancelledCallsResponse(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	h.call("wait_for_pause", "{}")
	h.asked()
	h.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, h.lastID))
	if got := h.asked(); got.Command != "cancel" {
		t.Fatalf("the adapter got %s, so the call was not cancelled", got.Command)
	}
	// The server waits for its open calls when its input ends, so a response would be among these.
	if rest := h.finish(); len(rest) > 0 {
		t.Errorf("the cancelled call was answered with %q. Does the SDK still call lineConn.DropResponse?", rest)
	}
}
