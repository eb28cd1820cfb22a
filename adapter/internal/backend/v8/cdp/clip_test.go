package cdp

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestOnlyLoggedStringsAreClipped(t *testing.T) {
	for _, piece := range []string{"x", "語", `"`, `\`, "\x01", "\\u\"😀", "\n\\"} {
		for method, clipped := range map[string]bool{"Runtime.consoleAPICalled": true, "Debugger.scriptParsed": false} {
			for _, fromWorker := range []bool{false, true} {
				long := "a" + strings.Repeat(piece, maxLoggedStringBytes+100)
				sent, _ := json.Marshal(map[string]any{"method": method, "params": []string{long, "after"}})
				if fromWorker {
					sent, _ = json.Marshal(map[string]any{"method": "NodeWorker.receivedMessageFromWorker", "params": Params{"message": string(sent), "sessionId": "1"}})
				}
				var c collector
				for chunk := range slices.Chunk(sent, 4093) {
					_, _ = c.Write(chunk)
				}
				if fromWorker {
					var outer struct{ Params struct{ Message string } }
					_ = json.Unmarshal(c.message, &outer)
					c.message = []byte(outer.Params.Message)
				}
				var got struct{ Params [2]string }
				err := json.Unmarshal(c.message, &got)
				text := got.Params[0]
				if err != nil || got.Params[1] != "after" || len(text) < 10_000 || !strings.HasPrefix(long, text) || (text == long) == clipped {
					t.Errorf("%s of %q, from a worker %t: kept %d of %d bytes, then %q; %v", method, piece, fromWorker, len(text), len(long), got.Params[1], err)
				}
			}
		}
	}
}
