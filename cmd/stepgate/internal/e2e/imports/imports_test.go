// Package imports_test holds the project's packages to the direction of
// imports that docs/architecture.md describes.
package imports_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// mayImport lists, for each tree of packages, those of ours outside it that it
// may depend on. The first entry that holds a package decides. All may use stepgate/internal.
var mayImport = []struct {
	tree  string
	trees []string
}{
	{"stepgate/internal", nil},
	{"stepgate/sourcemaps", nil},
	{"stepgate/logpoints", nil},
	{"stepgate/adapter/protocol", nil},
	{"stepgate/adapter/policy", []string{"stepgate/adapter/protocol"}},
	{"stepgate/adapter", []string{"stepgate/sourcemaps", "stepgate/logpoints"}},
	{"stepgate/dapclient", []string{"stepgate/adapter/protocol"}},
	{"stepgate/mcpserver", []string{"stepgate/dapclient", "stepgate/adapter/protocol", "stepgate/adapter/policy"}},
	{"stepgate/cmd", []string{"stepgate"}},
	{"stepgate/scripts", []string{"stepgate"}},
}

func within(pkg, tree string) bool { return pkg == tree || strings.HasPrefix(pkg, tree+"/") }

func allowed(pkg, imported string) bool {
	if !within(imported, "stepgate") || within(imported, "stepgate/internal") {
		return true
	}
	for _, rule := range mayImport {
		if within(pkg, rule.tree) {
			return within(imported, rule.tree) ||
				slices.ContainsFunc(rule.trees, func(tree string) bool { return within(imported, tree) })
		}
	}
	return false
}

func TestImportsRunOneWay(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "stepgate/...").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	if !strings.Contains(string(listed), "stepgate/dapclient") {
		t.Fatalf("go list did not list the project:\n%s", listed)
	}
	for line := range strings.Lines(string(listed)) {
		fields := strings.Fields(line)
		for _, imported := range fields[1:] {
			if !allowed(fields[0], imported) {
				t.Errorf("%s must not import %s", fields[0], imported)
			}
		}
	}
}

func TestRulesRefuseImportsThatRunBackwards(t *testing.T) {
	for _, pair := range [][2]string{
		{"stepgate/mcpserver", "stepgate/adapter"},
		{"stepgate/dapclient", "stepgate/mcpserver"},
		{"stepgate/adapter/protocol", "stepgate/adapter"},
		{"stepgate/adapter/internal/engine", "stepgate/dapclient"},
		{"stepgate/sourcemaps", "stepgate/logpoints"},
	} {
		if allowed(pair[0], pair[1]) {
			t.Errorf("the rules let %s import %s", pair[0], pair[1])
		}
	}
}
