package jssyntax_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stepgate/adapter/internal/jssyntax"
)

// realCode lists files and folders of testdata/node_modules in many styles: old and new,
// minified, compiled, TypeScript and declarations. STEPGATE_TEST_CODE names others in their place.
var realCode = []string{
	"express/lib", "eslint/lib/linter", "terser/lib", "acorn/dist/acorn.js", "vue/dist/vue.runtime.esm-browser.prod.js",
	"react/cjs/react.development.js", "@babel/traverse/lib/scope", "zod/src/v4/core/schemas.ts", "zod/src/v3/types.ts",
	"@jridgewell/trace-mapping/src", "eventsource/src", "ajv/lib/compile", "typescript/lib/typescript.d.ts", "undici-types",
	"@types/react/index.d.ts", "@types/react/canary.d.ts", "vite/dist/node/index.d.ts",
}

var codeFile = regexp.MustCompile(`\.[cm]?[jt]sx?$`)

func codeFiles(t *testing.T, modules string) (files []string) {
	t.Helper()
	roots := realCode
	if others := os.Getenv("STEPGATE_TEST_CODE"); others != "" {
		roots = filepath.SplitList(others)
	}
	for _, root := range roots {
		err := filepath.WalkDir(filepath.Join(modules, root), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && codeFile.MatchString(name) {
				files = append(files, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

// The reader and TypeScript's checker must find the same variables, and tie each to the same declaration.
func TestResolutionAgreesWithTypeScript(t *testing.T) {
	tools, err := filepath.Abs("../../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	modules := filepath.Join(tools, "node_modules")
	if _, err := os.Stat(modules); err != nil && os.Getenv("CI") != "true" {
		t.Skip("the packages are not installed: run npm ci in testdata")
	}
	files := codeFiles(t, modules)
	node := exec.CommandContext(t.Context(), "node", "testdata/resolve.mjs", tools)
	node.Stdin, node.Stderr = strings.NewReader(strings.Join(files, "\n")), os.Stderr
	output, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	answers := json.NewDecoder(bytes.NewReader(output))
	uses, disagreements := 0, 0
	for _, file := range files {
		var want [][2]int32
		if err := answers.Decode(&want); err != nil {
			t.Fatal(err)
		}
		uses += len(want)
		disagreements += compareFile(t, file, want)
	}
	t.Logf("%d files, %d uses, %d disagreements", len(files), uses, disagreements)
	if uses == 0 {
		t.Error("TypeScript found no variables")
	}
}

// compareFile is given pairs of a use's offset and its declaration's. JavaScript is read in both dialects.
func compareFile(t *testing.T, file string, want [][2]int32) (disagreements int) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	text, dialects := string(data), []jssyntax.Dialect{jssyntax.Authored}
	if strings.HasSuffix(file, "js") {
		dialects = append(dialects, jssyntax.JavaScript)
	}
	disagree := func(offset int32, problem string) {
		const shownPerFile, context = 3, 50
		if disagreements++; disagreements <= shownPerFile {
			before, after := text[max(offset-context, 0):offset], text[offset:min(int(offset)+context, len(text))]
			t.Errorf("%s:%d: %s: %q", file, 1+strings.Count(text[:offset], "\n"), problem, before+"▶"+after)
		}
	}
	for _, dialect := range dialects {
		outline, ok := jssyntax.Parse(text, dialect)
		if !ok {
			disagree(0, "cannot be read")
			continue
		}
		known := map[int32]bool{}
		for _, pair := range want {
			known[pair[0]] = true
			if use, ok := outline.UseAt(pair[0]); !ok {
				disagree(pair[0], "a variable is missed")
			} else if declarationOf(outline, use) != pair[1] {
				disagree(pair[0], "another declaration")
			}
		}
		for _, use := range outline.Uses {
			if !known[use.Start] {
				disagree(use.Start, "no variable")
			}
		}
	}
	return disagreements
}

func declarationOf(outline *jssyntax.Outline, use jssyntax.Use) int32 {
	if use.Binding == jssyntax.None {
		return jssyntax.None
	}
	return outline.Bindings[use.Binding].Start
}
