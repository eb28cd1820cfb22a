package browser_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// serveBoard is serveShop for the board, which needs no build.
func serveBoard(t *testing.T, flags ...string) shop {
	t.Helper()
	project := debugtest.Fixture(t, "board")
	port := project.StartNode("server.mjs").WaitOutput(`listening on (\d+)`)
	return shop{project.MCP(flags...), t, project, "http://127.0.0.1:" + port}
}

// onBoard runs a subtest once the board's script has run.
func (s shop) onBoard(name string, test func(s shop)) {
	s.on("/", name, func(s shop) {
		s.wantText("started")
		test(s)
	})
}

// wantCheap checks that the one or two calls which answer a question cost at most 4 KB.
func (s shop) wantCheap(answers ...debugtest.JSON) {
	s.t.Helper()
	bytes := 0
	for _, answer := range answers {
		bytes += len(answer.Text)
	}
	if s.t.Logf("%d bytes", bytes); bytes > 4096 || len(answers) > 2 {
		s.t.Error("that is more than two calls and 4 KB")
	}
}

// run awaits an expression in the page.
func (s shop) run(expression string) debugtest.JSON {
	s.t.Helper()
	return s.Call("evaluate", args{"expression": expression})
}

func TestWhatCrossedTheWire(t *testing.T) {
	s := serveBoard(t)
	s.LaunchChrome("about:blank")

	s.onBoard("why CORS refuses a request", func(s shop) {
		clicked := s.click("#share")
		s.wantText("not shared")
		s.request("/share")
		listed := s.wantNoSecret(s.Call("get_network_requests", args{"url_match": "/share", "headers": true}))
		s.wantCheap(clicked, listed)
		refused := listed.Find("items", "method", "POST").WantContains("cors", "does not list authorization in Access-Control-Allow-Headers")
		s.wantPlace(refused.Want("request_headers.authorization", "Bearer <redacted>").Get("initiator"), "site/board.js", "share")
		listed.Find("items", "method", "OPTIONS").Want("response_headers.access-control-allow-headers", "content-type")
		s.run("fetch('/api/origin').then((r) => r.text()).then((api) => fetch(api + '/broken')).catch(String)")
		s.request("/broken").WantContains("cors", "status 500", "no Access-Control-Allow-Origin", s.url).WantAbsent("request_headers")
	})

	s.onBoard("each hop has its own headers", func(s shop) {
		s.run("fetch('/api/login').then((r) => r.text())")
		s.request("?signed")
		hops := s.wantNoSecret(s.Call("get_network_requests", args{"type": "Fetch", "headers": true, "limit": 2}))
		hops.Want("items.0.response_headers.set-cookie", "sid=<redacted>; Path=/; HttpOnly").WantAbsent("items.0.request_headers.cookie")
		hops.Want("items.1.request_headers.cookie", "sid=<redacted>").WantAbsent("items.1.response_headers.set-cookie")
	})

	s.onBoard("messages", func(s shop) {
		body := func(urlPart string) debugtest.JSON {
			id := s.Call("get_network_requests", args{"url_match": urlPart}).Str("items.0.request_id")
			return s.Call("get_response_body", args{"request_id": id})
		}
		s.run(`new Promise((done) => {
			const socket = new WebSocket(origin.replace("http", "ws") + "/live");
			socket.onopen = () => socket.send("ping");
			socket.onmessage = ({ data }) => data instanceof Blob && done();
		})`)
		s.Call("get_network_requests", args{"type": "WebSocket", "headers": true}).Want("items.0.messages", 3).Want("items.0.response_headers.upgrade", "websocket")
		body("/live").Want("body", "> ping\n< pong\n< [base64] AP8=")
		s.run(`new Promise((done) => new EventSource("/api/events?source").addEventListener("moved", () => done()))`)
		body("?source").Want("body", "< one\n< [moved] two")
		s.run(`fetch("/api/events?fetched").then((r) => (window.reader = r.body.getReader()).read()).then(() => {})`)
		for range 2 {
			body("?fetched").Want("body", "data: one\n\nevent: moved\ndata: two\n\n")
		}
	})

	s.onBoard("a dev server's scripts are one line", func(s shop) {
		since := s.Call("get_network_requests", nil).Int("cursor")
		s.run(`Promise.allSettled([import("/missing.js"), ...Array.from({ length: 80 }, (_, i) => import("/parts/" + i + ".js"))]).then(() => {})`)
		listed := s.Call("get_network_requests", args{"since": since}).WantContains("note", "Script").WantAbsent("items.2")
		listed.Find("items", "url", s.url+"/*").Want("count", 80)
		listed.Find("items", "status", 404)
		s.Call("get_network_requests", args{"since": since, "type": "Script", "limit": 10}).Want("omitted", 71)
	})
}
