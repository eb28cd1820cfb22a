package recording_test

import (
	"bytes"
	"os"
	"runtime"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const values = `class Account {
  #log = [];
  constructor(owner) { this.owner = owner; this.#secret = 1 }
  #secret;
  get balance() { return this.#secret * 100 }
}
const jobs = [];
let outer = 'first';
for (const id of [1, 2, 3]) {
  jobs.push(() => {
    const { a, b: [c] = [id] } = { a: outer };
    return [id, a, c]; // @closure
  });
}
outer = 'second';
jobs.forEach((job) => job());
const account = new Account('ann'), options = { size: 1 }, long = 'é'.repeat(5000);
Object.assign(options, { size: 2 }); // @assign
const { balance } = account, odd = [NaN, -0, 1n, undefined];
process.exitCode = 0; // @end
`

func TestALineGivesItsVariablesAsTheyWere(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("values.js", "\ufeff"+strings.ReplaceAll(values, "\n", "\r\n"))
	agent := project.MCP()
	agent.Call("record", node("values.js"))
	line := func(marker string, more ...any) debugtest.JSON {
		return agent.Call("recall", with(project.At("values.js", marker), append(more, "ask", "line")...))
	}

	line("closure").Want("columns", []string{"#", "a", "c"}).Want("hits", 3)
	line("closure", "values", []string{"id", "outer", "a.length > c"}, "when", "id !== 2").Want("rows", [][]any{{1, 1, "second", true}, {2, 3, "second", true}})
	line("assign", "values", []string{"options"}).Want("rows.0.1", args{"size": 1})
	end := line("end", "values", []string{"options", "account", "balance", "odd", "long.length", "long.endsWith('é')", "account.balance", "odd[3].x"}).Get("rows.0")
	end.Want("1", args{"size": 2}).Want("2", args{"$class": "Account", "owner": "ann", "#secret": 1}).Want("3", 100)
	end.Want("4", []args{{"$number": "NaN"}, {"$number": "-0"}, {"$bigint": "1"}, {"$undefined": true}}).Want("5", 5000)
	end.Want("6", args{"$unknown": true}).Want("7", args{"$unknown": true}).WantContains("8.$threw", "TypeError")

	agent.Call("recall", with(project.At("values.js", "end"), "ask", "changes", "name", "options")).
		Get("changes.1").Want("at", project.Place("values.js", "assign")).WantContains("what", "size: 1 → 2", "Object.assign()")
	agent.Call("recall", with(project.At("values.js", "closure"), "ask", "origin", "name", "id", "hit", 2)).Want("value", "2").Want("steps.-1.at", "values.js:9")
}

func TestBadQuestionsNameTheirCause(t *testing.T) {
	project := debugtest.Fixture(t, "recorded")
	agent := project.MCP()
	agent.Fail("recall", args{"ask": "calls"}, "not_found").WantContains("message", "record first")
	agent.Fail("record", args{"pid": os.Getpid()}, "unsupported_target").WantContains("message", "Relaunch")
	agent.Fail("record", with(node("share.js"), "include", []string{"src/["}), "invalid_arg").WantContains("message", "src/[")
	agent.Call("record", with(node("share.js"), "include", []string{"lib"})).WantContains("note", "include")
	agent.Call("record", node("--test", "test/invoice.test.js"))
	at := func(more ...any) args { return with(project.At("src/prices.js", "sum"), more...) }
	for _, c := range []struct {
		args       args
		code, says string
	}{
		{args{"ask": "calls", "recording": "rec_9"}, "not_found", "rec_2, rec_1"},
		{args{"ask": "calls", "recording": "missing.recording"}, "not_found", "missing.recording"},
		{args{"ask": "calls", "function": "subtotl"}, "not_found", "subtotal"},
		{args{"ask": "calls", "test": "milk"}, "not_found", "adds tea"},
		{args{"ask": "calls", "under": 9999}, "not_found", "[9999]"},
		{args{"ask": "line", "file": "src/prises.js", "line": 1}, "no_source", "src/prices.js"},
		{args{"ask": "line", "file": "src/prices.js", "line": 6}, "no_mapping", "nearest"},
		{at("ask", "line", "values", []string{"total()"}), "invalid_condition", "runs no code"},
		{at("ask", "line", "when", "smu > 1"), "not_found", "sum"},
		{at("ask", "origin", "name", "sum", "hit", 99), "not_found", "5 passes"},
		{at("ask", "changes", "name", "sum"), "invalid_arg", "only an object"},
		{args{"ask": "compare"}, "missing_arg", "with"},
	} {
		agent.Fail("recall", c.args, c.code).WantContains("message", c.says)
	}
	agent.Call("recall", at("ask", "line", "file", `SRC\Prices.js`, "test", "whole order", "values", []string{"sum"})).Want("hits", 3)
	agent.Call("recall", args{"ask": "calls", "function": "lineTotal", "when": "product.price === undefined"}).Want("matched", 1).WantContains("tree.0", "Pot")
	agent.Call("recall", args{"ask": "compare", "with": "adds tea"}).Want("parting.sides.0.run", "an invoice > adds a whole order")

	project.MCP("--mode", "read-write").Fail("recall", args{"ask": "calls"}, "denied")
}

// The file was saved by the first stepgate that could. It must open, whole, in every later one.
func TestASavedRecordingOpens(t *testing.T) {
	project := debugtest.NewProject(t)
	whole, err := os.ReadFile("testdata/format-1.recording")
	if err != nil {
		t.Fatal(err)
	}
	agent := project.MCP()
	ask := func(content []byte) args {
		project.Write("saved", string(content))
		return args{"ask": "origin", "recording": "saved", "file": "test/invoice.test.js", "line": 17, "name": "bill.gross"}
	}
	origin := agent.Call("recall", ask(whole)).Want("value", "NaN").WantAbsent("note").Want("steps.-1.at", "src/prices.js:4")
	origin.Want("steps.0.test", "an invoice > adds a whole order").WantContains("steps.-1.code", "name: 'Pot'")

	agent.Call("recall", ask(whole[:len(whole)-20])).Want("value", "NaN").WantContains("note", "cut off")
	damaged := bytes.Clone(whole)
	damaged[len(damaged)-20] ^= 1
	agent.Call("recall", ask(append(damaged, 0))).WantContains("note", "damaged")
	agent.Fail("recall", ask(bytes.Replace(whole, []byte("recording 1"), []byte("recording 2"), 1)), "invalid_arg").WantContains("message", "Update stepgate")
	agent.Fail("recall", ask(bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))), "invalid_arg").WantContains("message", "line endings")
	agent.Fail("recall", ask([]byte("{}\n")), "invalid_arg").WantContains("message", "not a stepgate recording")
}

func TestOnlyASavedRecordingIsOnDisk(t *testing.T) {
	project := debugtest.Fixture(t, "recorded")
	agent := project.MCP()
	agent.Call("record", with(node("share.js"), "path", "share.recording"))
	if info, err := os.Stat(project.Path("share.recording")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the saved file: %v, %v", info, err)
	}
	entries, _ := os.ReadDir(project.Temp)
	for _, entry := range entries {
		if strings.Contains(entry.Name(), "recording") && runtime.GOOS != "windows" {
			t.Errorf("%s would outlast a stepgate that is killed", entry.Name())
		}
	}
	agent.Fail("record", with(node("share.js"), "path", "src"), "invalid_arg").WantContains("message", "not a plain file")
}
