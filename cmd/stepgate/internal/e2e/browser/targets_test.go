package browser_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestBreakpointsInEveryTarget(t *testing.T) {
	s := openShop(t)

	s.on("about:blank", "the first load, a reload and a navigation", func(s shop) {
		s.Break("src/main.ts", "load")
		s.WantAt(s.visit("/").Get("pause"), "src/main.ts", "load")
		s.Call("resume", nil)
		s.Call("reload", args{"hard": true})
		s.WantPause("src/main.ts", "load")
		s.Call("resume", nil)
		s.visit("/elements.html")
		s.WantAt(s.visit("/index.html").Get("pause"), "src/main.ts", "load")
		s.WantValue("opened", `"/index.html"`)
	})

	s.on("/", "logpoints survive a reload", func(s shop) {
		s.Call("set_breakpoint", s.project.At("src/cart.ts", "total").With("log_message", "sum {subtotal}"))
		s.click("#add").WantAbsent("pause")
		s.click("#add")
		s.visit("/?again")
		s.click("#add")
		s.Call("get_logpoint_hits", nil).Pluck("items", "message").Want("", list{"sum 7", "sum 14", "sum 7"})
	})

	s.on("about:blank", "a logpoint on a first line, in a page, an iframe and each worker", func(s shop) {
		ids := map[string]string{}
		for _, name := range []string{"frame", "worker", "shared", "service"} {
			ids[name] = s.Call("set_breakpoint", s.project.At("src/"+name+".ts", "start").With("log_message", "{typeof document}")).Str("id")
		}
		wantHits := func(name string, messages ...any) {
			debugtest.Eventually(s.t, "the hits in "+name, func() bool {
				return s.Call("get_logpoint_hits", args{"breakpoint_id": ids[name]}).Int("total") >= len(messages)
			})
			s.Call("get_logpoint_hits", args{"breakpoint_id": ids[name]}).Pluck("items", "message").Want("", messages)
		}
		s.visit("/frames.html")
		wantHits("frame", "object", "object")
		// Another origin, so that later tests find no worker running.
		s.visit(strings.Replace(s.url, "127.0.0.1", "localhost", 1))
		for _, name := range []string{"worker", "shared", "service"} {
			s.click("#" + name)
			wantHits(name, "undefined")
		}
	})

	s.on("/", "a chunk that loads late", func(s shop) {
		s.Break("src/lazy.ts", "lazy")
		s.click("#lazy")
		s.WantPause("src/lazy.ts", "lazy")
	})

	for _, kind := range []string{"worker", "shared", "service"} {
		s.on("/", "the first line of "+kind+".ts", func(s shop) {
			file := "src/" + kind + ".ts"
			s.Break(file, "start")
			s.click("#" + kind)
			s.WantPause(file, "start").Want("session_id", s.target(s.url+"/assets/"+kind))
			s.Call("resume", nil)
			s.wantText(map[string]string{"worker": "worker 63", "shared": "shared connected", "service": "service registered"}[kind])
			s.wantPlace(s.logged("worker started"), file, "start")
		})
	}

	s.on("about:blank", "the first line of both iframes", func(s shop) {
		s.Break("src/frame.ts", "start")
		s.visit("/frames.html").Get("pause")
		seen := map[string]bool{}
		for range 2 {
			pause := s.WantPause("src/frame.ts", "start")
			seen[s.Call("evaluate", args{"expression": "which"}).Str("value")] = pause.Is("session_id", nil)
			s.Call("resume", nil)
		}
		if inRoot, found := seen["far"]; !found || inRoot || !seen["near"] {
			s.t.Errorf("paused in the root target: %v; want near there, and far in a child", seen)
		}
	})

	s.on("/frames.html", "input reaches both iframes", func(s shop) {
		s.Call("type_text", args{"selector": "#card", "text": "11"})
		s.click("#pay")
		s.wantText("paid near 11")

		far := args{"session_id": s.target("frame.html?far")}
		s.Call("fill", far.With("selector", "#card").With("value", "2"))
		s.Call("type_text", far.With("selector", "#card").With("text", "3"))
		s.Call("press_key", args{"key": "4"})
		s.Call("page_snapshot", nil).WantContains("snapshot", `iframe "Far" [session_id=`+far["session_id"].(string), `value="234"`)
		s.Break("src/frame.ts", "pay")
		pause := s.Call("click", args{"ref": s.ref(`button "Pay far"`)}).Get("pause")
		s.WantAt(pause, "src/frame.ts", "pay").Want("session_id", far["session_id"])
		s.Call("resume", nil)
		s.Call("wait_for", far.With("text", "paid far 234").With("timeout_ms", waitMS))

		s.Call("evaluate", args{"expression": `document.body.insertAdjacentHTML("beforeend", "<div id=veil style='position:fixed;inset:0'>")`})
		s.Fail("click", far.With("selector", "#pay"), "not_interactable").WantContains("message", "veil")
	})

	s.on("/", "a popup", func(s shop) {
		s.Break("src/frame.ts", "start")
		s.click("#popup")
		popup := args{"session_id": s.WantPause("src/frame.ts", "start").Str("session_id")}
		s.Call("resume", nil)
		s.Call("wait_for", popup.With("text", "Pay popup").With("timeout_ms", waitMS))
		s.click("#add")
		s.wantText("7")
		s.Call("click", popup.With("selector", "#close"))
		debugtest.Eventually(s.t, "the popup's end", func() bool {
			_, failed := s.Go("query_selector", popup.With("selector", "#close")).Outcome()
			return failed
		})
	})

	s.on("/", "a worker has no page", func(s shop) {
		s.click("#worker")
		s.wantText("worker 63")
		s.Fail("locate", args{"selector": "p", "session_id": s.target("/assets/worker")}, "unsupported_target")
	})

	s.on("/", "select_target", func(s shop) {
		s.Call("set_pause_on_exceptions", args{"state": "uncaught"})
		first := s.Call("list_targets", nil).Find("", "active", true).Str("id")
		s.Call("select_target", args{"id": first}).Want("", args{"id": first, "status": "already-active"})
		s.click("#popup")
		second := s.Call("list_targets", nil).Find("", "session_id", s.target("?popup")).Str("id")
		s.Call("select_target", args{"id": second}).Want("status", "switched")
		s.wantText("Pay popup")
		s.Call("select_target", args{"id": first})
		s.WantAt(s.click("#throw").Get("pause"), "src/main.ts", "throw")
		s.Fail("select_target", args{"id": "none"}, "not_found")
	})
}

func TestScenarios(t *testing.T) {
	s := openShop(t)

	s.on("/bugs.html", "compute-step", func(s shop) {
		s.Break("src/bugs.ts", "step").Want("verified", true)
		s.WantAt(s.click("#step").Get("pause"), "src/bugs.ts", "step").Want("locals.step", "2")
	})
	s.on("/bugs.html", "adversarial-out-of-order", func(s shop) {
		s.Fail("get_scope", nil, "not_paused")
		s.click("#step")
		s.Break("src/bugs.ts", "step")
		paused := s.Go("wait_for_pause", args{"timeout_ms": waitMS})
		clicked := s.Go("click", args{"selector": "#step"})
		s.WantAt(paused.Answer(), "src/bugs.ts", "step")
		s.WantValue("count", "2")
		s.Call("resume", nil)
		clicked.Answer().Want("clicked", "#step")
	})
	s.on("/bugs.html", "conditional-bp", func(s shop) {
		s.Call("set_breakpoint", s.project.At("src/bugs.ts", "step").With("condition", "step !== 1"))
		s.click("#later").WantAbsent("pause")
		s.click("#later").WantAbsent("pause")
		s.click("#later").Want("pause.locals.step", "2")
		s.WantValue("clicks", "3")
	})
	s.on("/bugs.html", "console-error", func(s shop) {
		s.click("#greet")
		s.wantPlace(s.logged("null").Want("level", "error").Want("source", "runtime-exception"), "src/bugs.ts", "null")
	})
	s.on("/bugs.html", "network-bug", func(s shop) {
		s.click("#load")
		s.wantPlace(s.request("/api/prise").Want("status", 404).Get("initiator"), "src/bugs.ts", "fetch")
	})
	s.on("/bugs.html", "event-binding", func(s shop) {
		s.click("#deaf")
		s.Call("query_selector", args{"selector": "#status"}).Want("text_preview", "")
		s.Call("get_source", args{"file": "bugs.ts"}).WantContains("source", `"clik"`)
	})
	s.on("/bugs.html", "deep-source-map", func(s shop) {
		s.Call("set_breakpoint", s.project.At("src/lib/math.ts", "sum").With("file", "math.ts"))
		s.WantAt(s.click("#deep").Get("pause"), "src/lib/math.ts", "sum").Want("locals", args{"a": "0", "b": "1", "sum": "2"})
	})
	s.on("/", "worker-bug", func(s shop) {
		s.click("#worker")
		s.wantText("worker 63")
		s.Call("list_scripts", args{"url_includes": "worker"}).Want("0.session_id", s.target("/assets/worker"))
		s.Break("src/worker.ts", "double")
		s.click("#worker")
		s.WantPause("src/worker.ts", "double").Want("locals.doubled", "63").Str("session_id")
	})
}

func TestScenarioFullstackCart(t *testing.T) {
	project := debugtest.Fixture(t, "shop")
	s := shop{project.MCP(), t, project, ""}
	server := args{"session": s.Call("launch_node", args{"script": "dist/server.js", "inspect_mode": "inspect"}).Str("session")}
	debugtest.Eventually(t, "the server's port", func() bool { return s.Output().Has("0") })
	s.url = "http://127.0.0.1:" + s.Output().Str("0")[len("listening on "):]
	for _, tool := range []string{"get_url", "page_snapshot", "get_cookies"} {
		s.Fail(tool, server, "unsupported_target")
	}
	page := args{"session": s.LaunchChrome(s.url).Want("session", "browser_1").Want("url", s.url+"/").Str("session")}
	s.Call("list_sessions", nil).Pluck("sessions", "kind").Want("", list{"node", "browser"})
	s.Fail("get_node_output", page, "unsupported_target")

	s.Call("set_breakpoint", project.At("server/cart.ts", "count").With("session", server["session"])).Want("verified", true)
	s.Call("set_breakpoint", project.At("src/cart.ts", "post").With("session", page["session"])).Want("verified", true)
	s.WantAt(s.click("#checkout").Get("pause"), "src/cart.ts", "post")
	s.Call("resume", page)
	s.WantPause("server/cart.ts", "count").Want("session", server["session"]).Want("locals.body", "undefined")
	s.Call("resume", nil)
	s.wantText("checkout 500")

	s.Call("set_breakpoint", project.At("server/server.ts", "login").With("session", server["session"]))
	s.WantAt(s.visit("/login").Want("paused_session", server["session"]).Get("pause"), "server/server.ts", "login")
	s.Call("resume", nil)
	s.request("/login").Want("status", 302)

	timeline := s.Call("get_timeline", args{"session": "all"})
	listening, posted := timeline.Find("items", "event_type", "node_output"), timeline.Find("items", "method", "POST")
	if posted.Want("session", "browser_1").Want("resource_type", "Fetch").Int("seq") < listening.Int("seq") {
		t.Errorf("the request comes before the server's start: %s", timeline.Text)
	}
}
