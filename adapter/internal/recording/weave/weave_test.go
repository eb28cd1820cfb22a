package weave_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/weave"
)

// compiler answers each line, a text as JSON, with its syntax error or "".
const compiler = `require('node:readline').createInterface(process.stdin).on('line', (line) => {
  let failure = '';
  try { require('node:vm').compileFunction(JSON.parse(line)) } catch (error) { failure = String(error) }
  console.log(JSON.stringify(failure));
})`

func FuzzWhatNodeAcceptsStaysSo(f *testing.F) {
	node := exec.CommandContext(f.Context(), "node", "--eval", compiler)
	in, _ := node.StdinPipe()
	out, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		f.Fatalf("this test needs node: %v", err)
	}
	f.Cleanup(func() { _ = node.Wait() })
	ask, hear := json.NewEncoder(in), json.NewDecoder(out)
	compile := func(t *testing.T, text string) (failure string) {
		t.Helper()
		if err := ask.Encode(text); err != nil || hear.Decode(&failure) != nil {
			t.Fatalf("node has gone: %v", err)
		}
		return failure
	}
	cases, err := os.ReadFile("../../../../testdata/recorded/syntax.js")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(cases)) {
		f.Add(line)
	}
	f.Add("for(var a in b)if(a)return a?.[b]?.(...c),delete a.b;else x:for(;a()in b;)a`${b}`")
	f.Add("async function*f({a=()=>1},...b){for await(c.d of b)yield;yield*a;(await a).b.push(a??=b)}")
	f.Add("test('a',async()=>{let[a,,{b}]=c;a.b[c++]**=class{static x=()=>this};new new a.b()(typeof(c))})")

	f.Fuzz(func(t *testing.T, text string) {
		if compile(t, text) != "" {
			return
		}
		edits, described, _ := weave.Weave(weave.Input{
			Text: text, Names: names.Analyze(text, nil, nil), Global: "recorder", First: format.FirstSite, Goal: instrument.FunctionBody,
			File: func(int) (format.File, bool) { return format.File{Path: "a.test.js", Text: text, Test: true}, true },
		})
		if described == nil {
			return
		}
		woven := edits.Apply(text)
		if failure := compile(t, woven); failure != "" || !described.Valid() || strings.Count(woven, "\n") != strings.Count(text, "\n") {
			t.Errorf("%s\nbecame\n%s\n%s (valid: %t)", text, woven, failure, described.Valid())
		}
	})
}
