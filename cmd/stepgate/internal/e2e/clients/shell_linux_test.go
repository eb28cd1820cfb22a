package clients_test

import (
	"os"
	"testing"
)

func TestTheServerKeepsNoPipeOfTheShellOpen(t *testing.T) {
	s := newShell(t)
	defer s.stop()
	// The substitution lasts until every copy of its pipe is closed.
	wantText(t, s.Run("sh", "-c", `echo "$("$0" call list_sessions 7>&1)"`, s.binary), `"sessions"`)
}

func TestAnEditorStartsTheBrowserThatItsConfigurationNames(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"microsoft-edge-stable", "google-chrome-canary"} {
		p.Write("bin/"+name, "#!/bin/sh\necho this is "+name+" >&2\nexit 1\n")
		must(t, os.Chmod(p.Path("bin/"+name), 0o700))
	}
	p = with(p, "PATH="+p.Path("bin")+":"+os.Getenv("PATH"))
	p.DAP().Fail("launch", args{"type": "pwa-msedge", "url": "about:blank"}, "launch_failed").WantContains("message", "this is microsoft-edge-stable")
	p.DAP().Fail("launch", args{"type": "chrome", "runtimeExecutable": "canary", "url": "about:blank"}, "launch_failed").WantContains("message", "this is google-chrome-canary")
}
