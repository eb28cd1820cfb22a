package policy_test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// sites is one server under two names, so that each is another site to the other.
type sites struct {
	app, other string
	// pressed counts the presses of the button in /vault.
	pressed atomic.Int32
	// move, once closed, sends /restless on to another page.
	move chan struct{}
}

func serveSites(t *testing.T) *sites {
	s := &sites{move: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch query := r.URL.Query(); r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, query.Get("to"), http.StatusFound)
		case "/vault":
			fmt.Fprint(w, `<button id=pay style="position:fixed;inset:0;width:100%;height:100%" onclick="fetch('/pressed')">Pay</button>`)
		case "/pressed":
			s.pressed.Add(1)
		case "/restless":
			fmt.Fprint(w, `<script>fetch("/move").then(() => location = "/moved")</script>`)
		case "/move":
			select {
			case <-s.move:
			case <-r.Context().Done():
			}
		default:
			// In hex, so that the page's own URL matches no pattern that its frame's does.
			frame, _ := hex.DecodeString(query.Get("frame"))
			fmt.Fprintf(w, `<button id=ok>OK</button><div id=wrap style="width:300px"><iframe src="%s"></iframe></div>
				<iframe srcdoc="<button id=inline>In</button>"></iframe><a href="/?token=hunter2">Link</a>`, frame)
		}
	}))
	t.Cleanup(server.Close)
	s.app, s.other = server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return s
}

func TestTargetRules(t *testing.T) {
	s := serveSites(t)
	agent := debugtest.NewProject(t).MCP("--target-allowlist", s.app+"*", "--protected-targets", "/vault")
	agent.LaunchChrome("about:blank")
	for _, url := range []string{s.other, s.app + "/vault", s.app + "@" + strings.TrimPrefix(s.other, "http://")} {
		agent.Fail("navigate", args{"url": url}, "denied")
	}
	agent.Call("get_url", nil).Want("url", "about:blank")

	for _, frame := range []string{s.app + "/vault", s.other + "/vault", s.other + "/"} {
		agent.Call("navigate", args{"url": s.app + "/?frame=" + hex.EncodeToString([]byte(frame))})
		agent.Call("click", args{"selector": "#inline"})
		agent.Fail("click", args{"selector": "#wrap"}, "denied")
		agent.Fail("click", args{"selector": "#wrap iframe"}, "denied")
		agent.Fail("hover", args{"selector": "#wrap"}, "denied")
		agent.Fail("drag", args{"from": args{"selector": "#ok"}, "to": args{"selector": "#wrap"}}, "denied")
		if strings.HasPrefix(frame, s.app) {
			agent.Fail("click", args{"selector": "#pay"}, "denied")
		} else {
			inner := agent.Call("list_targets", nil).Find("", "type", "iframe").Str("session_id")
			agent.Fail("click", args{"selector": "button", "session_id": inner}, "denied")
			agent.Fail("evaluate", args{"expression": "1", "session_id": inner}, "denied")
			agent.Call("query_selector", args{"selector": "button", "session_id": inner}).Want("found", true)
		}
		agent.Call("click", args{"selector": "#ok"})
		agent.Call("press_key", args{"key": "Tab"})
		agent.Fail("press_key", args{"key": "Enter"}, "denied")
	}

	// Just after a document commits, the browser may not know its address yet.
	for tool, arguments := range map[string]args{
		"evaluate": {"expression": "1"},
		"trace":    {"probes": []args{{"exceptions": "mine"}}, "trigger": args{"evaluate": "1"}},
		"profile":  {"kind": "cpu", "duration_ms": 1},
	} {
		agent.Call("navigate", args{"url": s.app})
		agent.Fail("navigate", args{"url": s.app + "/redirect?to=" + s.other + "/%3Fcode=hunter2"}, "denied").WantContains("message", "redirected", "code=<redacted>")
		agent.Fail(tool, arguments, "denied")
	}
	for tool, arguments := range map[string]args{
		"click": {"selector": "#ok"}, "evaluate": {"expression": "1"}, "reload": nil, "pause": nil, "export_storage_state": {"path": "state.json"},
		"emulate": {"width": 400}, "mock_request": {"url": "/", "status": 503},
	} {
		agent.Fail(tool, arguments, "denied")
	}
	for _, tool := range []string{"page_snapshot", "list_targets", "list_sessions", "get_network_requests", "get_timeline"} {
		wantWithout(t, agent.Call(tool, nil).Text, "hunter2")
	}

	agent.Call("navigate", args{"url": s.app})
	cookie := func(field, value string) args {
		return args{"cookies": []args{{"name": "a", "value": "b", field: value}}}
	}
	agent.Call("set_cookies", cookie("domain", "127.0.0.1"))
	agent.Fail("set_cookies", cookie("domain", "localhost"), "denied")
	agent.Fail("set_cookies", cookie("url", s.other), "denied")
	if n := s.pressed.Load(); n != 0 {
		t.Errorf("the protected button was pressed %d times", n)
	}
}

func TestConfirmationHoldsForOnePage(t *testing.T) {
	s := serveSites(t)
	a := attend(t, debugtest.NewProject(t), "", "--require-human-approval")
	a.answers("accept")
	a.call("launch_chrome", args{"url": s.app + "/restless", "headless": true, "chrome_path": debugtest.Chromium(t), "args": debugtest.ChromiumFlags()})
	a.person = func(string) string {
		close(s.move)
		a.call("wait_for", args{"selector": "#ok", "timeout_ms": 50000})
		return "accept"
	}
	a.call("evaluate", args{"expression": count}).Want("error", "denied").WantContains("message", "changed to "+s.app+"/moved")
	a.answers("accept")
	a.call("evaluate", args{"expression": count}).Want("preview", "1")
}
