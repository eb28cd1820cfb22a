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

// layers lists packages, lowest first. One may import those of lower layers, and no other of
// the list. Nothing under the list may import any of it. An entry includes the folders below it that have none.
var layers = [][]string{
	{"backend", "jssyntax"},
	{"backend/v8", "backend/jsc", "names", "instrument", "engine/runcontrol", "engine/cost"},
	{"frameworks", "disguise"},
	{"engine/scripts", "engine/rewrite", "engine/unedited", "values"},
	{"engine/binding", "recording", "traffic", "engine/frames", "engine/stepping"},
	{"engine", "playback"},
	{"health", "host/launch", "probes", "profile", "taps", "browser"},
	{"host/guest", "host/listed", "host/wrapper"},
	{"host/node", "host/chrome", "host/bun", "host/deno", "host/workerd"},
	{"errcode", "access", "handles"},
	{"dapconn", "session", "runtimetable"},
	{"describe"},
	{"dispatch"},
	{"invoke"},
	{"onpage"},
	{"editor", "tools", "apptools"},
}

// speakCDP lists the packages that may know that protocol, or WebKit's, whose methods have the same names.
var speakCDP = []string{"backend/v8", "backend/jsc", "backend/jsc", "host", "browser"}

// pure lists the packages that only decide, and doIO what they must not import.
var (
	pure = []string{"backend/jsc/inert", "disguise", "engine/runcontrol", "failures", "frameworks", "instrument", "jssyntax", "names", "probes/budget",
		"recording/expression", "recording/format", "recording/recall", "recording/suspects", "recording/weave"}
	doIO = []string{"context", "io/fs", "net", "os", "syscall"}
)

// underSession is the layer below which code asks a host what it can do, and never which it is.
var underSession, _ = layerOf(internal + "host/node")

func withinAny(pkg string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return within(pkg, internal+name) })
}

// layerOf returns a package's layer and its entry there. Packages that are under all layers have -1.
func layerOf(pkg string) (layer int, tree string) {
	if pkg == adapter {
		return len(layers), adapter
	}
	// The scripts of probes are part of the helper, which values installs.
	if layer = -1; pkg == internal+"probes/script" {
		return layer, ""
	}
	for at, names := range layers {
		for _, name := range names {
			if within(pkg, internal+name) && len(name) > len(tree) {
				layer, tree = at, name
			}
		}
	}
	return layer, tree
}

func allowedInAdapter(pkg, imported string) bool {
	from, fromTree := layerOf(pkg)
	to, toTree := layerOf(imported)
	if within(imported, internal+"backend/v8") && !withinAny(pkg, speakCDP) ||
		withinAny(pkg, pure) && slices.ContainsFunc(doIO, func(tree string) bool { return within(imported, tree) }) {
		return false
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
		{internal + "tools", internal + "backend/v8/cdp"},
		{internal + "engine", internal + "backend/v8"},
		{internal + "engine", internal + "host/node"},
		{internal + "probes", internal + "host/launch"},
		{internal + "host/node", internal + "host/chrome"},
		{internal + "backend", internal + "backend/v8"},
		{internal + "engine/binding", internal + "engine"},
		{internal + "engine/runcontrol", "context"},
		{internal + "names", "os/exec"},
	} {
		if allowedInAdapter(pair[0], pair[1]) {
			t.Errorf("the rules let %s import %s", pair[0], pair[1])
		}
	}
}

// cdpMethod matches a string literal such as "Runtime.evaluate".
var cdpMethod = regexp.MustCompile("^[\"`](Accessibility|Browser|Debugger|DOM|Emulation|Fetch|HeapProfiler|Input|Inspector|IO|Log|Network|Node[A-Z][a-z]+|Page|Profiler|Runtime|Storage|Target)\\.[a-z][A-Za-z]+[\"`]$")

// offences lists what a file of a package must not have.
func offences(pkg string, file *ast.File) (found []string) {
	layer, _ := layerOf(pkg)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil && node.Name.Name == "init" {
				found = append(found, "an init function; list routes in a table")
			}
		case *ast.SelectorExpr:
			if name := node.Sel.Name; layer < underSession && within(pkg, adapter+"/internal") && (name == "KindNode" || name == "KindBrowser") {
				found = append(found, "a decision by "+name+"; give the host a trait")
			}
		case *ast.BasicLit:
			if cdpMethod.MatchString(node.Value) && !withinAny(pkg, speakCDP) {
				found = append(found, "the CDP method "+node.Value)
			}
		}
		return true
	})
	return found
}

func TestOffencesAreFound(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "", `package p; func init() { send(protocol.KindNode, "Log.enable") }`, 0)
	if err != nil {
		t.Fatal(err)
	}
	if found := offences(internal+"engine", file); len(found) != 3 {
		t.Errorf("found %q", found)
	}
}

func TestAdapterPackagesAreSmallAndKeepToTheirJobs(t *testing.T) {
	for _, pkg := range adapterPackages(t) {
		files, lines := token.NewFileSet(), 0
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(files, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			lines += files.File(file.Pos()).LineCount()
			if found := offences(pkg.ImportPath, file); len(found) > 0 {
				t.Errorf("%s/%s has %s", pkg.ImportPath, name, strings.Join(found, ", and "))
			}
		}
		limit := maxPackageLines
		if pkg.ImportPath == adapter {
			limit = maxWiringLines
		}
		if lines > limit {
			t.Errorf("%s has %d lines outside its tests, and the limit is %d; split it", pkg.ImportPath, lines, limit)
		}
		if pkg.Doc == "" {
			t.Errorf("%s has no comment that says what it is for", pkg.ImportPath)
		}
	}
}
