package gateway_test

import (
	"os"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestNothingLeavesTheWorkspace(t *testing.T) {
	g := serve(t)
	admin := g.pair("admin", "admin").connect()
	outside := debugtest.NewProject(t)
	outside.Write("idle.js", `console.log("up"); setInterval(() => {}, 1000);`)
	outside.Write("state.json", "{}")
	stranger := outside.StartNode("idle.js")
	stranger.WaitOutput(`(up)`)
	must(t, os.Symlink(outside.Dir, g.Path("door")))
	probes, page := []args{{"exceptions": "uncaught"}}, outside.FileURL("state.json")

	if listed := admin.call("list_processes", nil).Text; strings.Contains(listed, "idle.js") {
		t.Errorf("a process outside is listed: %s", listed)
	}
	admin.fail("attach_node", args{"pid": stranger.PID, "cwd": g.Dir}, "denied")
	admin.fail("launch_node", args{"command": "node", "args": []string{"door/idle.js"}}, "denied")
	for _, subject := range []args{
		{"pid": stranger.PID, "cwd": g.Dir}, {"command": "node", "args": []string{outside.Path("idle.js")}}, {"command": "node", "cwd": "door"}, {"url": page},
	} {
		subject["probes"] = probes
		admin.fail("trace", subject, "denied")
		delete(subject, "probes")
		subject["kind"] = "cpu"
		admin.fail("profile", subject, "denied")
	}
	for name, value := range map[string]string{"user_data_dir": "door/profile", "chrome_path": "door/idle.js", "url": page} {
		admin.fail("launch_chrome", args{name: value}, "denied")
	}

	admin.call("launch_chrome", args{"headless": true, "chrome_path": debugtest.Chromium(t), "args": debugtest.ChromiumFlags()})
	for _, url := range []string{page, " FILE" + page[4:], "view-source:" + page, g.FileURL("door/state.json"), "file://" + g.Dir + "/%2e%2e/"} {
		admin.fail("navigate", args{"url": url}, "denied")
	}
	admin.call("navigate", args{"url": g.FileURL("package.json")})
	for _, path := range []string{outside.Path("state.json"), "door/state.json", "../state.json"} {
		for _, tool := range []string{"screenshot", "export_storage_state", "load_storage_state"} {
			admin.fail(tool, args{"path": path}, "denied")
		}
		admin.fail("upload_file", args{"selector": "input", "paths": []string{path}}, "denied")
		admin.fail("profile", args{"kind": "cpu", "duration_ms": 1, "path": path}, "denied")
	}
	admin.call("export_storage_state", args{"path": "state.json"})
	if kept := outside.Read("state.json"); kept != "{}" {
		t.Errorf("the file outside now holds %.100q", kept)
	}

	reader := g.pair("reader", "read-only").connect()
	reader.fail("select_target", args{"id": "another"}, "denied")
}

func TestOnlyAdminEndsAProgramThatWasLeftRunning(t *testing.T) {
	g := serve(t)
	launcher := g.pair("launcher", "admin")
	address := launcher.connect().launchServer()
	g.command("clients", "disconnect", launcher.id)
	writer := g.pair("writer", "read-write").connect()
	writer.call("set_pause_on_exceptions", args{"state": "none"})
	writer.call("close_session", nil)
	must(t, <-visit(address))
}
