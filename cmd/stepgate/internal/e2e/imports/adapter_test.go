package imports_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	adapter  = "stepgate/adapter"
	internal = adapter + "/internal/"

	maxWiringLines  = 1000
	maxPackageLines = 4000
)

// layers lists the packages above the engine, lowest first. One may import those of
// lower layers, and no other of the list. Nothing under the list may import any of it.
var layers = [][]string{
	{"errcode", "access", "handles"},
	{"dapconn", "session"},
	{"describe"},
	{"dispatch"},
	{"invoke"},
	{"onpage"},
	{"editor", "tools", "apptools"},
}

// layerOf returns a package's layer and its entry there. Packages that are under all layers have -1.
func layerOf(pkg string) (layer int, tree string) {
	if pkg == adapter {
		return len(layers), adapter
	}
	for layer, names := range layers {
		for _, name := range names {
			if within(pkg, internal+name) {
				return layer, name
			}
		}
	}
	return -1, ""
}

func allowedInAdapter(pkg, imported string) bool {
	from, fromTree := layerOf(pkg)
	to, toTree := layerOf(imported)
	if within(imported, cdpTypes) || within(imported, internal+"cdp") {
		return from < 0
	}
	return to < 0 || to < from || toTree == fromTree
}

type listedPackage struct {
	ImportPath, Dir, Doc string
	GoFiles, Imports     []string
}

func adapterPackages(t *testing.T) (packages []listedPackage) {
	listed, err := exec.Command("go", "list", "-json=ImportPath,Dir,Doc,GoFiles,Imports", adapter+"/...").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	for _, name := range slices.Concat(layers...) {
		if !slices.ContainsFunc(packages, func(pkg listedPackage) bool { return pkg.ImportPath == internal+name }) {
			t.Fatalf("the rules name %s, which does not exist", name)
		}
	}
	return packages
}

func TestAdapterPackagesImportOnlyLowerLayers(t *testing.T) {
	for _, pkg := range adapterPackages(t) {
		for _, imported := range pkg.Imports {
			if !allowedInAdapter(pkg.ImportPath, imported) {
				t.Errorf("%s must not import %s", pkg.ImportPath, imported)
			}
		}
	}
}

func TestLayersRefuseSiblingsAndImportsThatRunUpwards(t *testing.T) {
	for _, pair := range [][2]string{
		{internal + "editor", internal + "tools"},
		{internal + "tools/watch", internal + "apptools"},
		{internal + "session", internal + "editor"},
		{internal + "session", internal + "dispatch"},
		{internal + "dapconn", internal + "session"},
		{internal + "engine", internal + "session"},
		{internal + "tools", internal + "cdp"},
		{adapter, cdpTypes + "/runtime"},
	} {
		if allowedInAdapter(pair[0], pair[1]) {
			t.Errorf("the rules let %s import %s", pair[0], pair[1])
		}
	}
}

// cdpMethod matches a string literal such as "Runtime.evaluate".
var cdpMethod = regexp.MustCompile("^[\"`][A-Z][A-Za-z]+\\.[a-z][A-Za-z]+[\"`]$")

// offences lists what a file above the engine must not have.
func offences(file *ast.File) (found []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil && node.Name.Name == "init" {
				found = append(found, "an init function; list routes in a table")
			}
		case *ast.SelectorExpr:
			if node.Sel.Name == "CDP" {
				found = append(found, "a use of a target's CDP connection")
			}
		case *ast.BasicLit:
			if cdpMethod.MatchString(node.Value) {
				found = append(found, "the CDP method "+node.Value)
			}
		}
		return true
	})
	return found
}

func TestOffencesAreFound(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "", `package p; func init() { t.CDP.Send("Log.enable") }`, 0)
	if err != nil {
		t.Fatal(err)
	}
	if found := offences(file); len(found) != 3 {
		t.Errorf("found %q", found)
	}
}

func TestAdapterPackagesAreSmallAndKeepToTheirJobs(t *testing.T) {
	for _, pkg := range adapterPackages(t) {
		files, lines := token.NewFileSet(), 0
		layer, _ := layerOf(pkg.ImportPath)
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(files, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			lines += files.File(file.Pos()).LineCount()
			if found := offences(file); layer >= 0 && len(found) > 0 {
				t.Errorf("%s/%s has %s", pkg.ImportPath, name, strings.Join(found, ", and "))
			}
		}
		limit := maxPackageLines
		if pkg.ImportPath == adapter {
			limit = maxWiringLines
		}
		if layer >= 0 && lines > limit {
			t.Errorf("%s has %d lines outside its tests, and the limit is %d; split it", pkg.ImportPath, lines, limit)
		}
		if pkg.Doc == "" {
			t.Errorf("%s has no comment that says what it is for", pkg.ImportPath)
		}
	}
}
