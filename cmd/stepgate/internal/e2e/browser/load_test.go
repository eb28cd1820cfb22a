package browser_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestProfileOfALoad(t *testing.T) {
	s := serveBoard(t)
	s.project.Env = append(s.project.Env, "CHROME_PATH="+debugtest.Chromium(t))
	load, rank := args{"kind": "load", "timeout_ms": waitMS}, "rankCards "+s.project.Place("site/slow.js", "rank")
	s.Fail("profile", load.With("command", "node"), "unsupported_target")

	s.LaunchChrome(s.url + "/slow.html")
	// On a busy machine the first paint may come after the network has gone quiet.
	loaded := s.Call("profile", load.With("duration_ms", 1000)).Want("lcp_element", "#headline").Want("shifted", "#headline")
	var measured struct {
		CLS  float64
		LCP  float64 `json:"lcp_ms"`
		Busy float64 `json:"busy_ms"`
	}
	loaded.Decode(&measured)
	if task := loaded.Find("long_tasks", "mostly_in", rank); task.Int("duration_ms") < 299 || measured.CLS < 0.01 || measured.LCP == 0 {
		t.Errorf("the profile is %s", loaded.Text)
	}
	// The short tasks, which take 300 ms more, do not count.
	long := 0
	for _, task := range loaded.List("long_tasks") {
		long += task.Int("duration_ms")
	}
	if loaded.Is("long_task_count", len(loaded.List("long_tasks"))) && measured.Busy > float64(long+150) {
		t.Errorf("more than the long tasks is counted: %s", loaded.Text)
	}
	s.wantPlace(loaded.Find("top", "function", "rankCards"), "site/slow.js", "rank")
	s.Call("close_session", nil)

	printed := s.project.Run(debugtest.Binary(t), "profile", "load", "--url", s.url+"/slow.html", "--for", "1s")
	if !strings.Contains(printed, "#headline") || !strings.Contains(printed, rank) {
		t.Errorf("the command printed\n%s", printed)
	}
}
