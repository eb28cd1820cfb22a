package names_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"stepgate/adapter/internal/names"
	"stepgate/sourcemaps"
)

// oracleStop is a frame before one statement of a build, as testdata/oracle.mjs reports it. A nil value could not be read.
type oracleStop struct {
	Line                   int
	Function, FunctionName string
	At                     names.Position
	Names                  []struct {
		Text  string
		Local bool
		// Truth is the value by the language's rules, and Unbuilt what a debugger gets in the unbuilt program.
		Truth, Unbuilt *string
	}
	Scopes []struct {
		Type       string
		Start, End names.Position
		Values     map[string]*string
	}
}

// tally counts the names that a debugger can read in the unbuilt program, and the wrong answers for any name.
type tally struct{ agree, unavailable, differ int }

func (a tally) plus(b tally) tally {
	return tally{a.agree + b.agree, a.unavailable + b.unavailable, a.differ + b.differ}
}

func (a tally) share() float64 {
	return 100 * float64(a.agree) / float64(a.agree+a.unavailable+a.differ)
}

func (a tally) String() string {
	return fmt.Sprintf("%5d agree, %4d unavailable, %d differ (%.1f%%)", a.agree, a.unavailable, a.differ, a.share())
}

// oracleBuild is one program in one build.
type oracleBuild struct {
	Build, Program, Code, Map, Refusal string

	index             *names.Index
	evaluated, listed tally
}

func (b *oracleBuild) minified() bool { return strings.HasSuffix(b.Build, "minified") }

// At every statement of every build, each name must be worth what it is in the unbuilt program, or be unavailable.
// That goes for evaluating it, and for the frame's locals.
func TestOracle(t *testing.T) {
	t.Parallel()
	node := exec.CommandContext(t.Context(), "node", "testdata/oracle.mjs", toolsDir(t), "testdata/oracle")
	node.Stderr = os.Stderr
	stdin, _ := node.StdinPipe()
	stdout, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	in, out := json.NewDecoder(stdout), json.NewEncoder(stdin)
	evaluate := func(expressions []string) (values []*string) {
		if out.Encode(expressions) != nil || in.Decode(&values) != nil || len(values) != len(expressions) {
			t.Fatalf("node did not evaluate %q", expressions)
		}
		return values
	}
	var builds []*oracleBuild
	for {
		var message struct {
			Script *oracleBuild
			Stop   *oracleStop
		}
		if err := in.Decode(&message); err == io.EOF {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if message.Script != nil {
			builds = append(builds, message.Script)
			message.Script.open(t)
		} else {
			builds[len(builds)-1].check(t, message.Stop, evaluate)
		}
	}
	if err := node.Wait(); err != nil {
		t.Fatal(err)
	}
	reportOracle(t, builds)
}

func (b *oracleBuild) open(t *testing.T) {
	// esbuild cannot lower let, const, classes or generators.
	if b.Refusal != "" {
		if !strings.HasPrefix(b.Build, "esbuild es5") {
			t.Errorf("%s cannot build %s: %s", b.Build, b.Program, b.Refusal)
		}
		return
	}
	m, err := sourcemaps.Parse([]byte(b.Map))
	if err != nil {
		t.Fatal(err)
	}
	b.index = names.Analyze(b.Code, m, nil)
}

func (b *oracleBuild) check(t *testing.T, stop *oracleStop, evaluate func([]string) []*string) {
	where := fmt.Sprintf("%s, %s:%d", b.Build, b.Program, stop.Line)
	expressions := make([]string, len(stop.Names))
	for i, name := range stop.Names {
		var err error
		if expressions[i], err = b.index.Rewrite(stop.At, name.Text); err == nil {
			continue
		}
		expressions[i] = "unavailable"
		if blamesMinifier := strings.Contains(err.Error(), "optimized"); blamesMinifier && !b.minified() {
			t.Errorf("%s: %v", where, err)
		}
		if strings.Contains(err.Error(), "before initialization") && name.Truth != nil {
			t.Errorf("%s: %v, but it is %s", where, err, *name.Truth)
		}
	}
	values, locals := evaluate(expressions), b.locals(stop)
	for i, name := range stop.Names {
		judge := func(counts *tally, how string, got *string) {
			readable := name.Truth != nil && name.Unbuilt != nil && *name.Unbuilt == *name.Truth
			switch {
			// Node 20 itself shows a variable that is not set yet as undefined.
			case got == nil, name.Truth == nil && *got == "undefined":
				if readable {
					counts.unavailable++
				}
			case name.Truth == nil:
				counts.differ++
				t.Errorf("%s: %s %s is %s, but is not set yet", where, name.Text, how, *got)
			case *got != *name.Truth:
				counts.differ++
				t.Errorf("%s: %s %s is %s, want %s", where, name.Text, how, *got, *name.Truth)
			case readable:
				counts.agree++
			}
		}
		judge(&b.evaluated, "as "+expressions[i], values[i])
		if got, listed := locals[name.Text]; listed || name.Local {
			judge(&b.listed, "among the locals", got)
		}
		delete(locals, name.Text)
	}
	if b.minified() {
		return
	}
	if stop.Function != "" && len(locals) > 0 {
		t.Errorf("%s: the locals include %v, which the source does not have there", where, slices.Sorted(maps.Keys(locals)))
	}
	if got := b.index.FunctionName(stop.At, stop.FunctionName); stop.Function != "" && got != stop.Function && got != "get "+stop.Function {
		t.Errorf("%s: the function is called %q, want %q", where, got, stop.Function)
	}
}

// locals merges the scopes of the author's function, as the engine does.
func (b *oracleBuild) locals(stop *oracleStop) map[string]*string {
	var ends []names.Position
	for _, scope := range stop.Scopes {
		ends = append(ends, scope.End)
	}
	count, merged := b.index.LocalScopes(stop.At, ends), map[string]*string{}
	for i, scope := range stop.Scopes {
		inner := maps.Clone(merged)
		for generated, value := range scope.Values {
			name, current := b.index.Variable(scope.Start, scope.End, stop.At, generated)
			if _, hidden := inner[name]; hidden || name == "" || name == "arguments" {
				continue
			}
			if _, twice := merged[name]; twice {
				value = new("one of two variables of that name")
			} else if !current {
				value = nil
			}
			merged[name] = value
		}
		if i+1 == count || count == 0 && scope.Type == "local" {
			break
		}
	}
	return merged
}

// The percentage of names that the builds which are not minified must serve: all together, and each.
const (
	minAgreement        = 95
	minAgreementOfBuild = 90
)

func reportOracle(t *testing.T, builds []*oracleBuild) {
	evaluated, listed := map[string]tally{}, map[string]tally{}
	for _, b := range builds {
		all := map[bool]string{false: "total", true: "total minified"}[b.minified()]
		for _, row := range []string{b.Build, all} {
			if b.Refusal == "" {
				evaluated[row], listed[row] = evaluated[row].plus(b.evaluated), listed[row].plus(b.listed)
			}
		}
	}
	for _, row := range slices.Sorted(maps.Keys(evaluated)) {
		t.Logf("%-24s evaluated: %v; locals: %v", row, evaluated[row], listed[row])
		least := float64(minAgreementOfBuild)
		if row == "total" {
			least = minAgreement
		}
		if min(evaluated[row].share(), listed[row].share()) < least && !strings.HasSuffix(row, "minified") {
			t.Errorf("%s: under %v%% agree", row, least)
		}
	}
	if len(evaluated) == 0 {
		t.Error("nothing was built")
	}
}
