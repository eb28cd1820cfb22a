package chrome_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/protocol"
)

func TestMain(m *testing.M) {
	launch.RunHelperProcess()
	m.Run()
}

// marker stands where the pass puts a call. What follows it, up to the comment's end, is sent.
const marker = "/*send "

var site = map[string]string{
	"/": `<meta charset="utf-8">é<script type="text/plain">/*send data*/</script>
 <script>/*send inline*/ fetch("//localhost:" + location.port + "/word").then((one) => one.text()).then((word) => globalThis.seen?.send(word))</script>
<script src="classic.js"></script><script type="module" src="module.js"></script><script src="bundle.js"></script>
<script src="broken.js"></script><script src="vendor/skipped.js"></script><iframe src="pinned"></iframe>`,
	"/pinned":            `<meta http-equiv="Content-Security-Policy" content="script-src 'sha256-x'"><script>/*send pinned*/</script>`,
	"/word":              "local",
	"/classic.js":        `/*send classic*/ new Worker("worker.js"); globalThis.ran = true`,
	"/worker.js":         `/*send worker*/`,
	"/module.js":         `export {}; /*send module*/`,
	"/bundle.js":         `eval("'\u00e9\\n\"';\n/*send evaluated*/\n//# sourceURL=webpack://app/./a.js")`,
	"/broken.js":         `/*send "*/`,
	"/vendor/skipped.js": `/*send skipped*/`,
}

func newPass(events chan<- string) *rewrite.Pass {
	return &rewrite.Pass{
		Skip: []string{"/vendor/"}, Global: "seen", Runtime: `(require, send) => ({ send })`,
		Rewrite: func(_ context.Context, loading rewrite.Loading) (instrument.Edits, error) {
			before, after, found := strings.Cut(loading.Text, marker)
			if !found {
				return nil, nil
			}
			word, _, _ := strings.Cut(after, "*/")
			code := fmt.Sprintf(`seen.send("%s %d:%d %t");`, word, loading.Start.Line, loading.Start.Column, loading.Goal == instrument.Module)
			return instrument.Edits{{At: len(before), Text: code}}, nil
		},
		Refused:  func(url string, _ error) { events <- "refused " + path.Base(url) },
		Received: func(from rewrite.Thread, text string) { events <- fmt.Sprint(text, " in ", from.Side) },
	}
}

func TestAPassReachesAPageThatIsReloaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if w.Header().Set("Content-Type", "text/html"); path.Ext(r.URL.Path) == ".js" {
			w.Header().Set("Content-Type", "text/javascript")
			w.Header().Set("Cache-Control", "max-age=1000")
		}
		_, _ = io.WriteString(w, site[r.URL.Path])
	}))
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	pages := browser.New(func(*protocol.Dialog) {})
	ignore := func(*engine.Target, protocol.NetworkEntry, scripts.Trace) func(func(*protocol.NetworkEntry)) {
		return func(func(*protocol.NetworkEntry)) {}
	}
	b, err := chrome.Launch(ctx, engine.Options{
		Logger: zap.NewNop(), Sequence: new(journal.Sequence), NoDebugger: true,
		Observe: func(engine.Event) {}, Prepare: func(target *engine.Target) { pages.Follow(target, ignore) },
	}, launch.ChromeSpec{Headless: true, Args: []string{"--disable-gpu", "--disable-background-networking", "--disable-component-update"}})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Session.Close()
	b.Session.Release()
	load := func() {
		t.Helper()
		page, err := pages.Of(b.Session.Root())
		if err == nil {
			err = page.Navigate(ctx, server.URL, "load", nil)
		}
		if err != nil {
			t.Fatal(err)
		}
	}

	load()
	events := make(chan string, 100)
	stop := b.Apply(ctx, newPass(events))
	load()
	want := []string{
		"classic 0:0 false in page", "evaluated 0:0 false in page", "inline 1:9 false in page", "local in page",
		"module 0:0 true in page", "refused broken.js", "refused pinned", "worker 0:0 false in worker",
	}
	var got []string
	for len(got) < len(want) && ctx.Err() == nil {
		select {
		case event := <-events:
			got = append(got, event)
		case <-ctx.Done():
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	// No cache has kept a text that needs the global.
	stop()
	load()
	left, err := b.Session.Root().Backend.Evaluate(backend.Evaluation{Code: `Object.getOwnPropertyNames(this).filter((name) => /^(seen|ran$)/.test(name)).join()`}).Result(ctx)
	if err != nil || string(left.Value.Value) != `"ran"` || len(events) > 0 {
		t.Errorf("after the pass the page has the globals %s, and %d events (%v)", left.Value.Value, len(events), err)
	}
}
