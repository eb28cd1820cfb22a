package browser_test

import (
	"net"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const (
	// device sums up what a page can tell of where it runs.
	device = `[document.documentElement.clientWidth, navigator.maxTouchPoints, matchMedia("(prefers-color-scheme: dark)").matches, navigator.language,
		(1.5).toLocaleString(), new Date(0).getHours(), navigator.onLine].join(" ")`
	cardsStatus = `fetch("/api/cards").then((response) => response.status)`
)

func TestEmulationAndMocks(t *testing.T) {
	s := serveBoard(t, "--protected-targets", "/api/language")
	s.LaunchChrome("about:blank")
	undo := args{"clear": true}

	s.onBoard("what the page does at a phone's width", func(s shop) {
		before := s.run(device).Str("preview")
		emulated := s.Call("emulate", args{"width": 375, "height": 667, "mobile": true})
		snapshot := s.Call("page_snapshot", nil).WantContains("snapshot", `button "Menu"`)
		if s.wantCheap(emulated, snapshot); strings.Contains(snapshot.Text, "navigation") {
			s.t.Errorf("the wide menu shows: %s", snapshot.Text)
		}
		s.Call("emulate", args{"color_scheme": "dark", "locale": "de-DE", "timezone": "Asia/Tokyo"}).Want("emulating.width", 375)
		s.Fail("emulate", args{"timezone": "Mars/Olympus", "width": 500}, "invalid_arg").WantContains("message", "Mars/Olympus")
		s.visit("/")
		s.WantValue(device, `"375 1 true de-DE 1,5 9 true"`)
		s.run(`fetch("/api/language").then((response) => response.text())`).WantContains("preview", "de-DE")
		s.Call("click", args{"selector": "#row"})
		s.wantText("click button=0 shift=false alt=false trusted=true")
		s.Call("emulate", undo).Want("emulating", args{})
		s.WantValue(device, before)
	})

	s.onBoard("the network and the processor", func(s shop) {
		defer s.Call("emulate", undo)
		s.Call("emulate", args{"offline": true})
		s.click("#load")
		s.wantText("no connection")
		s.WantValue("navigator.onLine", "false")
		s.Call("emulate", args{"offline": false, "latency_ms": 300, "cpu_slowdown": 2}).Want("emulating.cpu_slowdown", 2)
		s.WantValue(`(async () => { const start = performance.now(); await fetch("/api/cards"); return performance.now() - start > 290 })()`, "true")
		s.Fail("emulate", args{"cpu_slowdown": 0.5}, "invalid_arg")
		s.run(`onresize = () => { onresize = null; alert("resized") }`)
		s.Call("emulate", args{"width": 400}).Want("dialog.message", "resized")
		s.Call("handle_dialog", args{"accept": true})
	})

	s.onBoard("what the page does when the API gives 503", func(s shop) {
		mocked := s.Call("mock_request", args{"url": "/api/cards", "status": 503})
		traced := s.Call("trace", args{
			"probes":  list{args{"file": boardScript, "function": "say"}},
			"trigger": args{"click": args{"text": "Load cards"}}, "timeout_ms": waitMS, "max_hits": 1,
		})
		s.wantCheap(mocked, traced.WantContains("probes.0.rows", "try again later (503)"))
		s.request("/api/cards").Want("mocked", true).Want("status", 503)

		s.Call("mock_request", args{"url": "/api/cards", "body": list{1, 2, 3}}).Want("mocks", list{args{"url": "/api/cards", "status": 200, "hits": 0}})
		s.click("#load")
		s.wantText("3 cards")
		s.Call("mock_request", args{"url": "**/cards", "fail": true})
		s.click("#load")
		s.wantText("no connection")
		s.Call("mock_request", args{"url": "/share", "method": "post", "status": 299})
		s.click("#share")
		s.wantText("shared")
		s.Call("mock_request", args{"url": "/api/crads", "status": 500})
		s.Call("get_network_requests", args{"limit": 1}).WantContains("note", `"/api/crads" never matched`)
		s.Call("mock_request", undo).WantContains("note", `"/api/crads" never matched`).Want("mocks", list{}).Pluck("cleared", "hits").Want("", list{1, 1, 1, 0})
		s.click("#load")
		s.wantText("2 cards")
	})

	s.onBoard("a mock reaches later workers and popups, and no protected address", func(s shop) {
		defer s.Call("mock_request", undo)
		s.Call("mock_request", args{"url": "/api/*", "status": 418})
		s.WantValue(`new Promise((done) => {
			const code = "fetch('" + origin + "/api/cards').then((response) => postMessage(response.status))";
			new Worker(URL.createObjectURL(new Blob([code]))).onmessage = ({ data }) => done(data);
		})`, "418")
		s.WantValue(`fetch("/api/language").then((response) => response.status)`, "200")
		s.Call("mock_request", nil).WantContains("note", "/api/language", "protected")
		s.Call("mock_request", args{"url": "/popup", "body": "<script>opener.report(navigator.language); close()</script>"})
		s.Call("emulate", args{"locale": "fr"})
		defer s.Call("emulate", undo)
		s.run(`window.reported = new Promise((done) => (window.report = done)); document.querySelector("#row").onclick = () => open("/popup"); 0`)
		s.click("#row")
		s.WantValue("reported", `"fr"`)
	})

	s.onBoard("bad mocks", func(s shop) {
		for _, bad := range []args{{"status": 99}, {"fail": true, "status": 500}, {}, {"headers": args{"a": "b\r\nc: d"}}} {
			s.Fail("mock_request", bad.With("url", "/api"), "invalid_arg")
		}
		s.Fail("mock_request", args{"status": 500}, "missing_arg")
		s.Fail("mock_request", undo.With("url", "/none"), "not_found").WantContains("message", "/none")
	})
}

func TestOverridesEndWithTheirClient(t *testing.T) {
	s := serveBoard(t, "--dap-port", "0")
	_, port := s.startChromium(s.url + "/")
	s.attach(port, s.url)
	s.wantText("started")
	before := s.run(device).Str("preview")
	phone, outage := args{"mobile": true, "timezone": "Asia/Tokyo", "locale": "de", "color_scheme": "dark", "offline": true}, args{"url": "/api/cards", "status": 503}
	wantUndone := func() {
		t.Helper()
		debugtest.Eventually(t, "the page is as it was", func() bool { return s.run(device).Is("preview", before) })
		s.WantValue(cardsStatus, "200")
	}

	conn, err := net.Dial("tcp", s.WaitOutput(`DAP listening on (\S+)\n`))
	if err != nil {
		t.Fatal(err)
	}
	other := s.project.Connect(conn)
	other.Call("stepgate/mock_request", outage)
	s.WantValue(cardsStatus, "503")
	other.Call("stepgate/emulate", phone)
	s.WantValue("screen.width", "390")
	conn.Close()
	wantUndone()

	s.Call("mock_request", outage)
	s.Call("emulate", phone)
	s.Call("close_session", nil)
	s.attach(port, s.url)
	wantUndone()

	limited := shop{s.project.MCP("--mode", "read-write"), t, s.project, s.url}
	limited.attach(port, s.url)
	limited.Fail("mock_request", args{"url": "/board.js", "body": "alert(1)"}, "denied")
	limited.Fail("upload_file", args{"label": "Photo", "paths": list{"server.mjs"}}, "denied")
	limited.Call("mock_request", outage)
}
