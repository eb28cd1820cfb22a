package recording_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const tricky = `let made = 0;
class Ticket { id = ++made }
new Ticket();
const later = [];
for (const size of [1, 2]) {
  let sum = 0, count = size * 10;
  [size, size].forEach((n) => { sum += n });
  later.push(() => count++);
  if (size === 2) later[0]();
  void size; // @turn
}
const pair = [1, 2], hooks = {}, rows = [[], []];
let i = 0;
[pair[i], pair[i + 1]] = [pair[i + 1], pair[i]]; // @swap
hooks.done = () => {}; // @hook
rows[i].push(i++); // @push
const twins = [];
twins[0] = 5 * i; // @first
twins[1] = 5 * i;
twins.push(5 * i);
const prices = new Map();
prices.set('a', 7 * i);
prices.set('b', 7 * i); // @b
prices.set('c', 7 * i);
const head = twins[0], price = prices.get('b');
process.exitCode = 0; // @end
`

func TestAnAnswerIsRightOrUnknown(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", tricky)
	agent := project.MCP()
	agent.Call("record", node("main.js"))
	ask := func(question, marker string, more ...any) debugtest.JSON {
		return agent.Call("recall", with(project.At("main.js", marker), append(more, "ask", question)...))
	}
	unknown := args{"$unknown": true}

	ask("line", "turn", "values", []string{"sum", "count"}).Want("rows", [][]any{{1, 2, 10}, {2, 4, unknown}})
	ask("line", "end", "values", []string{"made", "pair", "rows"}).Want("rows.0", []any{1, unknown, []int{2, 1}, [][]int{{0}, {}}})
	for name, marker := range map[string]string{"pair": "swap", "hooks": "hook", "rows": "push"} {
		ask("changes", "end", "name", name).Want("changes.1.at", project.Place("main.js", marker))
	}
	ask("changes", "end", "name", "rows").WantContains("changes.1.what", "push(0)")
	for name, marker := range map[string]string{"head": "first", "price": "b"} {
		ask("origin", "end", "name", name).Want("steps.-1.at", project.Place("main.js", marker))
	}
}

func TestRunsThatDifferOnlyInsideAnObjectPart(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", "const order = require('./order.json');\nconsole.log({ total: order.price });\n")
	agent := project.MCP()
	for _, order := range []string{`{"price":1}`, `{"price":2}`} {
		project.Write("order.json", order)
		agent.Call("record", node("main.js"))
	}
	agent.Call("recall", args{"ask": "compare", "with": "rec_1"}).WantContains("parting.sides.0.what", "order.price was 2")
}

func TestARejectionThatNobodyAwaitsStillEndsTheProgram(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("own.test.js", "const test = (name, body) => void body();\ntest('fails', async () => { throw new Error('no') });\n")
	project.MCP().Call("record", node("own.test.js")).Want("exit_code", 1).Want("tests.failed", 1)
}
