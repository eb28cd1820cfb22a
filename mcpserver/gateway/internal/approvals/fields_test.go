package approvals

import (
	"slices"
	"testing"

	"stepgate/mcpserver/gateway/internal/owner"
)

func TestFieldsLeaveNothingOut(t *testing.T) {
	got := Fields(`{"script":"a.js","args":["1",1," "],"env":{"A.b":"\u003c","C":""},"probes":[{"when":"a\n&& \"b\"","values":[]}],"pid":9007199254740993,"x":null}`)
	want := []owner.Field{
		{Name: "script", Value: "a.js", Text: true},
		{Name: "args[0]", Value: "1", Text: true}, {Name: "args[1]", Value: "1"}, {Name: "args[2]", Value: `" "`},
		{Name: `env["A.b"]`, Value: "<", Text: true}, {Name: "env.C", Value: `""`},
		{Name: "probes[0].when", Value: "a\n&& \"b\"", Text: true}, {Name: "probes[0].values", Value: "[]"},
		{Name: "pid", Value: "9007199254740993"}, {Name: "x", Value: "null"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
