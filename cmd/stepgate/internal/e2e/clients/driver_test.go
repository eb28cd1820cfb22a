// Package clients_test meets stepgate as its clients do: from a shell, from the
// home folder, without an environment, with a small budget, and from Neovim.
package clients_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

const (
	program = "main.js"
	source  = `function double(n) {
  const twice = n * 2; // @twice
  return twice; // @return
}
console.log(double(21), process.env.COLOUR);
`
)

func newProject(t *testing.T) *debugtest.Project {
	p := debugtest.NewProject(t)
	p.Write(program, source)
	p.Write("package.json", `{"scripts": {"start": "node main.js"}}`)
	return p
}

// paused holds the arguments of a launch_node that stops in the program.
func paused(p *debugtest.Project) args {
	return args{"script": program, "breakpoints": []args{p.At(program, "twice")}}
}

// with returns a copy of the project whose processes have more variables.
func with(p *debugtest.Project, variables ...string) *debugtest.Project {
	other := *p
	other.Env = slices.Concat(p.Env, variables)
	return &other
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
