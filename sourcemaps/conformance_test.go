package sourcemaps_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"stepgate/sourcemaps"
)

type specAction struct {
	ActionType                     string
	GeneratedLine, GeneratedColumn int
	OriginalLine, OriginalColumn   *int
	OriginalSource, MappedName     string
	IntermediateMaps, Present      []string
}

// TestECMA426 runs the cases of github.com/tc39/source-map-tests.
func TestECMA426(t *testing.T) {
	dir := os.Getenv("SOURCE_MAP_TESTS")
	if dir == "" {
		lacking := t.Skip
		if os.Getenv("CI") == "true" {
			lacking = t.Fatal
		}
		lacking("set SOURCE_MAP_TESTS to a clone of github.com/tc39/source-map-tests")
	}
	var suite struct {
		Tests []struct {
			Name, SourceMapFile string
			SourceMapIsValid    bool
			TestActions         []specAction
		}
	}
	if err := json.Unmarshal(readFile(t, filepath.Join(dir, "source-map-spec-tests.json")), &suite); err != nil {
		t.Fatal(err)
	}
	if len(suite.Tests) < 99 {
		t.Fatalf("the suite has %d cases, want at least 99", len(suite.Tests))
	}
	resources := filepath.Join(dir, "resources")
	for _, c := range suite.Tests {
		t.Run(c.Name, func(t *testing.T) {
			data := readFile(t, filepath.Join(resources, c.SourceMapFile))
			if err := sourcemaps.Validate(data); (err == nil) != c.SourceMapIsValid {
				t.Fatalf("Validate = %v, want valid = %v", err, c.SourceMapIsValid)
			}
			for _, action := range c.TestActions {
				checkAction(t, parse(t, string(data)), action, resources)
			}
		})
	}
}

func checkAction(t *testing.T, m *sourcemaps.Map, want specAction, resources string) {
	t.Helper()
	if want.ActionType == "checkIgnoreList" {
		for _, ref := range want.Present {
			if !slices.Contains(m.Sources(), sourcemaps.Source{Ref: ref, Ignored: true}) {
				t.Errorf("%s is not ignored", ref)
			}
		}
		return
	}
	generated, composed := at(want.GeneratedLine, want.GeneratedColumn), m
	got, ok := m.Original(generated)
	for _, name := range want.IntermediateMaps {
		inner := parse(t, string(readFile(t, filepath.Join(resources, name))))
		got, ok = inner.Original(got.Original)
		m, composed = inner, compose(composed, inner)
	}
	if ok != (want.OriginalLine != nil) {
		t.Fatalf("%+v: mapped = %v", want, ok)
	}
	if !ok {
		return
	}
	if got.Original != at(*want.OriginalLine, *want.OriginalColumn) || m.Sources()[got.Source].Ref != want.OriginalSource || got.Name != want.MappedName {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if short, _ := composed.Original(generated); short.Original != got.Original {
		t.Errorf("the composed map gives %v, the chain %v", short.Original, got.Original)
	}
}
