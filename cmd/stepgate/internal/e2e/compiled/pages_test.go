package compiled_test

import (
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func tracePage(agent *debugtest.Agent, url, evaluate string, probes ...args) debugtest.JSON {
	call := args{"url": url, "probes": probes, "max_rows": 200, "timeout_ms": 45000}
	if evaluate != "" {
		call["trigger"] = args{"evaluate": evaluate}
	}
	return agent.Call("trace", call)
}

// wantSamePageRows is wantSameRows for a page.
func wantSamePageRows(t *testing.T, project *debugtest.Project, url string, telling args, probes ...args) debugtest.JSON {
	t.Helper()
	return wantSameAnswers(t, project, true, telling, probes, func(agent *debugtest.Agent, all []args) debugtest.JSON {
		return tracePage(agent, url, "", all...)
	})
}

func TestAPageGivesTheSameRows(t *testing.T) {
	project := debugtest.Fixture(t, "compiled")
	// Only Node can tell an async function's own promise, which a thenable needs.
	project.Write("shop.js", strings.Replace(project.Read("shop.cjs"), "{ then: (resolve) => resolve('thenable') }", "'plain'", 1))
	project.Write("index.html", `<!doctype html><script src="shop.js"></script>`)
	wantSamePageRows(t, project, project.Serve(".")+"/", project.At("shop.js", "placement"),
		project.At("shop.js", "total"),
		project.At("shop.js", "result").With("when", "count > 0").With("values", []string{"total", "fib(2)", "item.no.such"}),
		args{"function": "price"}, args{"function": "load"}, args{"file": "shop.js", "function": "fib"},
	).Want("probes.0.hits", 6).Want("probes.1.hits", 1).Want("probes.2.hits", 6).Want("probes.3.hits", 4).Want("probes.4.hits", 5)
}

func TestAPageSeesItsOriginalText(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("index.html", `<!doctype html><script src="one.js"></script>`)
	project.Write("one.js", "const half = (n) => n / 2, made = () => Object.assign(new Error('first'), { message: 'second' }).stack.replaceAll(location.origin, '').split('\\n', 2) + half;\n"+
		"setTimeout(() => {\n  half(2); // @placement\n});\n")
	debugtest.Chromium(t)
	probes := []args{{"function": "made"}, {"function": "half"}, project.At("one.js", "placement").With("values", []string{inCondition, "made()"})}
	answer := project.MCP().Call("trace", args{"url": project.Serve(".") + "/", "probes": probes, "max_hits": 1, "settle_ms": 45000, "timeout_ms": 45000})
	wantPlacement(t, answer, false)
	answer.Want("probes.2.rows.0.2", "Error: first,    at made (/one.js:1:55)(n) => n / 2")
}

// library tells the server how it was loaded. It goes by another origin, which only a local page may reach.
const library = `(function loaded() {
  const how = /how=(\w+)/.exec(new Error().stack)[1], letters = 'é'.length;
  fetch('//localhost:' + location.port + '/loaded?how=' + how, {mode: 'no-cors'}); // @loaded
})();
`

// way is one way of loading the library, in an iframe of its own. In markup, SRC stands for its address and DIGEST for its digest.
type way struct {
	markup      string
	breakpoints bool
}

var ways = map[string]way{
	"classic":      {markup: `<script src="SRC"></script>`},
	"module":       {markup: `<script type="module">import "SRC"</script>`},
	"dynamic":      {markup: `<script>import("SRC")</script>`},
	"preloaded":    {markup: `<link rel="preload" as="script" href="SRC"><script defer src="SRC"></script>`},
	"gzip":         {markup: `<script src="SRC"></script>`},
	"bom":          {markup: `<script charset="latin1" src="SRC"></script>`},
	"policy":       {markup: `<meta http-equiv="Content-Security-Policy" content="script-src 'self'; require-trusted-types-for 'script'"><script src="SRC"></script>`},
	"crossSite":    {markup: `<script src="SRC"></script>`},
	"worker":       {markup: `<script>new Worker("SRC")</script>`},
	"moduleWorker": {markup: `<script>new Worker("SRC", {type: "module"})</script>`},
	"sharedWorker": {markup: `<script>new SharedWorker("SRC")</script>`},
	"imported":     {markup: `<script>new Worker("/importer.js")</script>`},
	"otherDigest":  {markup: `<script src="/empty.js" integrity="sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="></script><script src="SRC"></script>`},

	"crossSiteWorker": {`<script>new Worker("SRC")</script>`, true},
	"latin1":          {`<script charset="latin1" src="SRC"></script>`, true},
	"redirect":        {`<script src="SRC&moved"></script>`, true},
	// The parser waits for the first script, while the browser fetches the second.
	"integrity":    {`<script src="/waiting.js"></script><script src="SRC" integrity="DIGEST"></script>`, true},
	"setIntegrity": {`<body onload='document.body.append(Object.assign(document.createElement("script"), {src: "SRC", integrity: "DIGEST"}))'>`, true},
	"importMap":    {`<script type="importmap">{"integrity": {"SRC": "DIGEST"}}</script><body onload='import("SRC")'>`, true},
	"serviceWorker": {`<script>navigator.serviceWorker.register("/stored/worker.js", {scope: "/stored/"}).then(({installing}) =>
		installing.onstatechange = ({target}) => target.state === "activated" && (location = "/stored/page"))</script>`, true},
}

const storingWorker = `
oninstall = (event) => event.waitUntil(caches.open("all").then((cache) => cache.add("/library.js?how=serviceWorker")));
onfetch = (event) => void (event.request.destination === "script" && event.respondWith(caches.match(event.request)));`

// serveWays answers /all once the library has run in every way.
func serveWays(t *testing.T) string {
	sum := sha512.Sum384([]byte(library))
	digest := "sha384-" + base64.StdEncoding.EncodeToString(sum[:])
	events := map[string]chan struct{}{"asked": make(chan struct{})}
	for how := range ways {
		events[how] = make(chan struct{})
	}
	var told sync.Map
	tell := func(event string) {
		if _, again := told.LoadOrStore(event, true); !again {
			close(events[event])
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		await := func(event string) {
			select {
			case <-events[event]:
			case <-r.Context().Done():
			}
		}
		how, text := r.URL.Query().Get("how"), ""
		if w.Header().Set("Content-Type", "text/html; charset=utf-8"); strings.HasSuffix(r.URL.Path, ".js") {
			w.Header().Set("Content-Type", "text/javascript")
		}
		switch r.URL.Path {
		case "/":
			for how := range ways {
				host := r.Host
				if strings.HasPrefix(how, "crossSite") {
					host = strings.Replace(host, "127.0.0.1", "localhost", 1)
				}
				text += fmt.Sprintf(`<iframe src="//%s/frame?how=%s"></iframe>`, host, how)
			}
		case "/frame":
			text = strings.NewReplacer("SRC", "/library.js?how="+how, "DIGEST", digest).Replace(ways[how].markup)
		case "/library.js":
			switch text = library; how {
			case "bom":
				text = "\ufeff" + text
			case "redirect":
				if r.URL.Query().Has("moved") {
					http.Redirect(w, r, "/library.js?how=redirect", http.StatusFound)
					return
				}
			case "integrity":
				tell("asked")
			case "gzip":
				w.Header().Set("Content-Encoding", "gzip")
				packed := gzip.NewWriter(w)
				_, _ = io.WriteString(packed, text)
				_ = packed.Close()
				return
			}
		case "/importer.js":
			text = `importScripts("/library.js?how=imported")`
		case "/waiting.js":
			await("asked")
		case "/stored/worker.js":
			text = storingWorker
		case "/stored/page":
			text = `<meta charset="utf-8"><script src="/library.js?how=serviceWorker"></script>`
		case "/loaded":
			tell(how)
		case "/all":
			for how := range ways {
				await(how)
			}
		}
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestEachWayOfLoadingInAPage(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("library.js", library)
	// The program's own copies of the text are the server's.
	const texts = `fetch("/all").then(() => Promise.all([fetch("/library.js?how=classic"), caches.match("/library.js?how=serviceWorker")]))
		.then((all) => Promise.all(all.map((one) => one.text()))).then((all) => all.map((text) => text.length).join())`
	answer := tracePage(project.MCP(), serveWays(t)+"/", texts, project.At("library.js", "loaded").With("values", []string{"how", "letters", inCondition}))

	answer.WantContains("trigger", fmt.Sprintf("%d,%[1]d", len([]rune(library)))).Want("probes.0.hits", len(ways))
	for _, how := range slices.Sorted(maps.Keys(ways)) {
		letters := 1
		if how == "latin1" {
			letters = 2
		}
		answer.Find("probes.0.rows", "1", how).Want("2", letters).Want("3", ways[how].breakpoints)
	}
}

func TestNoHitIsLostAsAPageIsLeft(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("hot.js", `function burst(where) {
  for (let i = 0; i < 3000; i++) {
    globalThis.last = i; // @pass
  }
}
if (!globalThis.document) {
  burst('worker');
  postMessage(0);
  close();
}
`)
	project.Write("frame.html", `<script src="hot.js"></script>`)
	project.Write("index.html", `<script src="hot.js"></script><iframe src="frame.html"></iframe><script>
onload = () => {
  frames[0].burst('removed frame');
  document.querySelector('iframe').remove();
  new Worker('hot.js').onmessage = () => {
    burst('page');
    location = location.search ? 'last.html' : '//localhost:' + location.port + '/?again';
  };
};
</script>`)
	project.Write("last.html", `<script src="hot.js"></script><script>burst('last page')</script>`)
	const passes = 7 * 3000
	project.MCP().Call("trace", args{
		"url": project.Serve(".") + "/", "probes": []args{project.At("hot.js", "pass").With("values", []string{"where", inCondition})},
		"max_hits": passes, "settle_ms": 30000, "timeout_ms": 45000,
	}).Want("probes.0.hits", passes).Want("probes.0.rows.0", []any{1, "removed frame", false}).Want("probes.0.message", "max_rows or when gives other rows")
}

// serveWithHeader serves a bundle whose map only a header names.
func serveWithHeader(t *testing.T, project *debugtest.Project) string {
	code, _, _ := strings.Cut(project.Read("out/webpack-source-map/main.js"), "//# sourceMappingURL=")
	files := http.FileServer(http.Dir(project.Path("out/webpack-source-map")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/main.js":
			w.Header().Set("SourceMap", "elsewhere")
			_, _ = io.WriteString(w, code)
		case "/elsewhere":
			http.ServeFile(w, r, project.Path("out/webpack-source-map/main.js.map"))
		case "/":
			files.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

// One page shows each build in an iframe, and so each script has the probes' file.
func TestBrowserToolchainsGiveTheSameRows(t *testing.T) {
	const price = "src/price.ts"
	project := debugtest.Fixture(t, "toolchains")
	port := fmt.Sprint(debugtest.FreePort(t))
	project.Start("vite", "--host", "127.0.0.1", "--port", port, "--strictPort").WaitOutput("ready in")
	pages := []string{"http://127.0.0.1:" + port + "/", "http://127.0.0.1:" + port + "/web/worker.html", serveWithHeader(t, project)}
	for _, build := range []string{"webpack-source-map", "webpack-eval-source-map"} {
		pages = append(pages, project.Serve("out/"+build)+"/")
	}
	project.Write("all/index.html", `<iframe src="`+strings.Join(pages, `"></iframe><iframe src="`)+`"></iframe>`)
	url := project.Serve("all") + "/"
	probes := []args{project.At(price, "stop"), {"file": price, "function": "quote"}}
	wantSameAnswers(t, project, true, project.At(price, "return"), probes, func(agent *debugtest.Agent, all []args) debugtest.JSON {
		return agent.Call("trace", args{"url": url, "probes": all, "max_hits": len(all) * len(pages), "settle_ms": 45000, "timeout_ms": 45000})
	}).Want("probes.0.hits", len(pages))
}
