package toolchains_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const (
	priceScript = "out/tsc-cjs/price.js"
	priceMap    = priceScript + ".map"
	mainScript  = "out/tsc-cjs/main.js"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bundle builds an entry point with esbuild.
func bundle(project *debugtest.Project, entry, outfile string, flags ...string) {
	project.Run("esbuild", append(flags, entry, "--bundle", "--platform=node", "--sourcemap", "--outfile="+outfile)...)
}

// copyTree copies a folder of the project to another place in it, or beside it.
func copyTree(t *testing.T, project *debugtest.Project, from, to string) {
	t.Helper()
	check(t, os.CopyFS(project.Path(to), os.DirFS(project.Path(from))))
}

// editMap replaces fields of a map.
func editMap(t *testing.T, project *debugtest.Project, file string, fields args) {
	t.Helper()
	var sourceMap args
	check(t, json.Unmarshal([]byte(project.Read(file)), &sourceMap))
	for name, value := range fields {
		sourceMap[name] = value
	}
	data, err := json.Marshal(sourceMap)
	check(t, err)
	project.Write(file, string(data))
}

// wantStop launches a script with a breakpoint on the line "stop" of file, which
// it names as typed. The pause must give a path that opens that same file.
func wantStop(t *testing.T, project *debugtest.Project, agent *debugtest.Agent, launch args, typed, file string) {
	t.Helper()
	line := project.Line(file, "stop")
	launched := agent.Launch(launch, args{"file": typed, "line": line})
	defer agent.Call("close_session", nil)
	launched.Want("pause.call_stack.0.line", line)
	agent.WantValue("subtotal", "21")
	agent.Call("list_breakpoints", nil).Want("0.verified", true).WantAbsent("0.warning")

	reported := launched.Str("pause.call_stack.0.file")
	agent.Call("set_breakpoint", args{"file": reported, "line": line}).Want("status", "already-set")
	if !filepath.IsAbs(reported) {
		reported = filepath.Join(launched.Str("cwd"), reported)
	}
	got, err := os.Stat(reported)
	check(t, err)
	want, err := os.Stat(project.Path(file))
	check(t, err)
	if !os.SameFile(got, want) {
		t.Fatalf("the pause is in %s, want %s", reported, file)
	}
}

func TestUnusualCharactersInPaths(t *testing.T) {
	shared := toolchains(t)
	agent := shared.MCP()
	for _, folder := range []string{"two words", "app/[id]/(shop)", "100%", "a%20b", "c#", "商店", "🛒"} {
		t.Run(folder, func(t *testing.T) {
			project := shared.For(t)
			copyTree(t, project, "src", folder+"/src")
			file := folder + "/" + price
			// The name is in the script's own URL.
			for _, build := range []string{"out/tsc-cjs", "out/tsc-esm"} {
				copyTree(t, project, build, folder+"/"+build)
				wantStop(t, project, agent.For(t), args{"script": folder + "/" + build + "/main.js"}, file, file)
			}
			// The name is in the map's sources.
			bundle(project, folder+"/src/main.ts", "bundle.js")
			wantStop(t, project, agent.For(t), args{"script": "bundle.js"}, file, file)
		})
	}
}

func TestWaysToTypeAFile(t *testing.T) {
	project := toolchains(t)
	agent := project.MCP()
	for _, typed := range []string{"./src/price.ts", `src\price.ts`, project.FileURL(price), "  src/price.ts ", "price.ts", project.Path(price)} {
		t.Run(strings.ReplaceAll(typed, project.Dir, ""), func(t *testing.T) {
			wantStop(t, project.For(t), agent.For(t), args{"script": mainScript}, typed, price)
		})
	}
}

func TestSymbolicLinks(t *testing.T) {
	project := toolchains(t)
	agent := project.MCP()

	link := project.Path("../link")
	check(t, os.Symlink(project.Dir, link))
	for _, typed := range []string{price, filepath.Join(link, price), project.Path(price)} {
		wantStop(t, project, agent, args{"script": mainScript, "cwd": link}, typed, price)
	}

	project.Write("../app/main.js", `require("shop/`+mainScript+`");`)
	check(t, os.Mkdir(project.Path("../app/node_modules"), 0o755))
	check(t, os.Symlink(project.Dir, project.Path("../app/node_modules/shop")))
	for _, typed := range []string{"node_modules/shop/" + price, project.Path(price)} {
		wantStop(t, project, agent, args{"script": "main.js", "cwd": "../app"}, typed, price)
	}
}

func TestMonorepo(t *testing.T) {
	project := debugtest.NewProject(t)
	copyTree(t, project, toolchains(t).Dir, "packages/shop")
	project.Write("package.json", `{"workspaces": ["packages/*"]}`)
	project.Write("packages/app/package.json", `{}`)
	project.Write("packages/app/main.js", `require("../shop/`+mainScript+`");`)
	agent, file := project.MCP(), "packages/shop/"+price
	for _, typed := range []string{"../shop/" + price, file, project.Path(file)} {
		wantStop(t, project, agent, args{"script": "main.js", "cwd": "packages/app"}, typed, file)
	}
}

func TestTwoFilesOfOneName(t *testing.T) {
	project := debugtest.NewProject(t)
	for _, name := range []string{"a", "b"} {
		project.Write(name+"/index.ts", "const name: string = '"+name+"';\nconsole.log(name); // @stop\nexport {};\n")
	}
	project.Write("main.ts", "import './a/index';\nimport './b/index';\n")
	bundle(project, "main.ts", "out/main.js")
	agent := project.MCP()
	agent.Launch(args{"script": "out/main.js"})

	agent.Fail("set_breakpoint", args{"file": "index.ts", "line": 2}, "ambiguous_file").WantContains("message", "a/index.ts", "b/index.ts")
	agent.Break("b/index.ts", "stop").Want("binding_count", 1)
	agent.Call("resume", nil)
	agent.WantPause("b/index.ts", "stop")
	// The bundler renamed this one to keep it from the other.
	agent.WantValue("name", `"b"`)
	agent.Call("resume", nil)
	agent.WantEnd(0)
}

func TestLoadedSourceGoesBeforeItsNamesakeOnDisk(t *testing.T) {
	project := toolchains(t)
	project.Write("archive/price.ts", project.Read(price))
	agent := project.MCP()
	agent.Launch(args{"script": "out/esbuild/main.js"})
	agent.Call("set_breakpoint", project.At(price, "stop").With("file", "price.ts")).Want("resolved_locations.0.file", price)
}

func TestMapsMadeElsewhere(t *testing.T) {
	shared := toolchains(t)
	agent := shared.MCP()
	for name, fields := range map[string]args{
		"container":            {"sources": []string{"/app/src/price.ts"}},
		"CI":                   {"sources": []string{"/home/runner/work/shop/shop/src/price.ts"}},
		"Windows":              {"sources": []string{`C:\build\shop\src\price.ts`}},
		"Windows URL":          {"sources": []string{"file:///c:/build/shop/src/price.ts"}},
		"relative backslashes": {"sources": []string{`..\..\src\price.ts`}},
		"webpack scheme":       {"sources": []string{"webpack://shop/./src/price.ts?a1b2"}},
		"sourceRoot":           {"sources": []string{"price.ts"}, "sourceRoot": "../../src"},
		"content alone":        {"sources": []string{"/app/lib/price.ts"}, "sourcesContent": []string{shared.Read(price)}},
	} {
		t.Run(name, func(t *testing.T) {
			project := shared.For(t)
			defer project.Write(priceMap, project.Read(priceMap))
			editMap(t, project, priceMap, fields)
			wantStop(t, project, agent.For(t), args{"script": mainScript}, price, price)
		})
	}
}

// The program runs from a copy without sources, as it would in a container.
func TestProgramDeployedElsewhere(t *testing.T) {
	project := toolchains(t)
	copyTree(t, project, "out/tsc-inline", "../deployed/out/tsc-inline")
	wantStop(t, project, project.MCP(), args{"script": "../deployed/out/tsc-inline/main.js"}, price, price)
}

func TestPathSettingsOfAnEditor(t *testing.T) {
	t.Run("sourceMapPathOverrides", func(t *testing.T) {
		project := toolchains(t)
		editMap(t, project, priceMap, args{"sources": []string{"odd://module-17"}})
		editor := project.DAP()
		editor.Start("launch", args{
			"type": "node", "cwd": project.Dir, "program": mainScript,
			"sourceMapPathOverrides": args{"odd://module-17": project.Path(price)},
		}, project.At(price, "stop"))
		editor.WantPause(price, "stop")
	})
	t.Run("localRoot and remoteRoot", func(t *testing.T) {
		project := toolchains(t)
		copyTree(t, project, "out/tsc-cjs", "../deployed/out/tsc-cjs")
		_, port := project.Start("node", "--inspect-brk=0", "../deployed/"+mainScript).Inspector()
		editor := project.DAP()
		editor.Start("attach", args{
			"type": "node", "port": port, "continueOnAttach": true, "localRoot": project.Dir, "remoteRoot": project.Path("../deployed"),
		}, project.At(price, "stop"))
		editor.WantPause(price, "stop")
	})
}

func TestWaysToNameAMap(t *testing.T) {
	shared := toolchains(t)
	agent, sourceMap := shared.MCP(), shared.Read(priceMap)
	const comment = "//# sourceMappingURL="
	shared.Write("out/tsc-cjs/[a b].map", sourceMap)
	for name, replacement := range map[string]string{
		"percent-encoded": comment + "data:application/json," + url.PathEscape(sourceMap),
		"with a charset":  comment + "data:application/json;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(sourceMap)),
		"file URL":        comment + shared.FileURL(priceMap),
		"escaped name":    comment + "%5Ba%20b%5D.map",
		"no comment":      "",
	} {
		t.Run(name, func(t *testing.T) {
			project := shared.For(t)
			defer project.Write(priceScript, project.Read(priceScript))
			project.Replace(priceScript, comment+"price.js.map", replacement)
			if !strings.Contains(replacement, priceMap) && replacement != "" {
				check(t, os.Remove(project.Path(priceMap)))
				defer project.Write(priceMap, sourceMap)
			}
			wantStop(t, project, agent.For(t), args{"script": mainScript}, price, price)
		})
	}
}

func TestSourceMapHeader(t *testing.T) {
	project := toolchains(t)
	const folder = "out/webpack-source-map/"
	project.Replace(folder+"main.js", "//# sourceMappingURL=main.js.map", "")
	check(t, os.Rename(project.Path(folder+"main.js.map"), project.Path(folder+"hidden.json")))
	files := http.FileServer(http.Dir(project.Path(folder)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/main.js" {
			w.Header().Set("SourceMap", "hidden.json")
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	c := agentClient{project.MCP()}
	c.open(price, server.URL)
	wantQuote(t, c, price)
}
