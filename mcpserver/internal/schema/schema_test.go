package schema_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"stepgate/adapter/protocol"
	"stepgate/mcpserver/internal/schema"
)

func TestTagsBecomeKeywords(t *testing.T) {
	type inner struct {
		Name int    `json:"name"`
		Kept string `json:"kept,omitempty" min:"1" desc:"Why"`
	}
	type arguments struct {
		inner
		Name   []string                `json:"name" enum:"a,b" items:"1"`
		Index  protocol.OneOrMany[int] `json:"index,omitempty" min:"0"`
		Brief  *inner                  `json:"brief,omitempty" schema:"brief"`
		Hidden bool                    `json:"hidden,omitempty" schema:"hidden"`
		Port   int                     `json:"port,omitempty" max:"9"`
		Target protocol.TargetID       `json:"target,omitempty"`
	}
	const want = `{"type":"object","properties":{` +
		`"name":{"type":"array","minItems":1,"items":{"type":"string","enum":["a","b"]}},` +
		`"kept":{"type":"string","description":"Why","minLength":1},` +
		`"index":{"anyOf":[{"type":"integer","minimum":0},{"type":"array","items":{"type":"integer","minimum":0}}]},` +
		`"brief":{"type":"object"},"port":{"type":"integer","minimum":1,"maximum":9},"target":{"type":"string"}` +
		`},"required":["name"]}`
	if got, err := json.Marshal(schema.For(reflect.TypeFor[arguments]())); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNearest(t *testing.T) {
	known := []string{"file", "line", "log_message", "timeout_ms", "session", "session_id"}
	for name, want := range map[string]string{"logMessage": "log_message", "timeout": "timeout_ms", "lineNumber": "line", "sessionId": "session_id", "filePath": "file"} {
		if got := schema.Nearest(name, known); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// Whatever Check lets through must decode, and must need no second cleaning.
func FuzzCheck(f *testing.F) {
	f.Add(`{"script":"a","args":"[\"x\"]","env":{"A":"1"},"inspect_port":"3","breakpoints":[{"file":"a","line":1e0,"x":null}]}`)
	f.Add(`{"timeout_ms":"Inf","cwd":null}`)
	node := schema.For(reflect.TypeFor[protocol.LaunchNodeArgs]())
	f.Fuzz(func(t *testing.T, arguments string) {
		clean, _, err := node.Check([]byte(arguments))
		if err != nil {
			return
		}
		if err := json.Unmarshal(clean, new(protocol.LaunchNodeArgs)); err != nil {
			t.Fatalf("%s: %v", clean, err)
		}
		if again, warnings, err := node.Check(clean); err != nil || warnings != nil || string(again) != string(clean) {
			t.Fatalf("%s became %s, %v, %v", clean, again, warnings, err)
		}
	})
}
