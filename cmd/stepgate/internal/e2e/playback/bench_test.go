package playback_test

import (
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// BenchmarkMovesInTenMillionEvents times each move together with the stack and the variables that an editor then asks for.
func BenchmarkMovesInTenMillionEvents(b *testing.B) {
	project := debugtest.NewProject(b)
	project.Write("main.js", `function square(n) {
  return n * n; // @square
}
function work(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) {
    sum += square(i % 100); // @add
  }
  return sum;
}
const sum = work(1_400_000); // @work
console.log(sum); // @print
`)
	project.Stepgate("record", "--save", "run.recording", "--", "node", "main.js").WantExit(0)
	for b.Loop() {
		e := project.DAP()
		timed := func(name, marker string, move func()) {
			began := time.Now()
			move()
			e.WantPause("main.js", marker)
			e.Expand(e.Scope("Local"))
			b.ReportMetric(float64(time.Since(began).Milliseconds()), name+"-ms")
		}
		move := func(name, command, marker string) { timed(name, marker, func() { e.Move(command) }) }
		timed("open", "work", func() { e.Start("attach", args{"recording": "run.recording"}) })
		move("over-all", "next", "print")
		move("back-over-all", "stepBack", "work")
		e.Break("main.js", project.At("main.js", "add").With("condition", "i === 700000"))
		move("condition", "continue", "add")
		move("into", "stepIn", "square")
		move("out", "stepOut", "add")
		move("next", "next", "add")
		move("back", "stepBack", "add")
		move("reverse", "reverseContinue", "add")
		move("out-to-end", "stepOut", "print")
	}
}
