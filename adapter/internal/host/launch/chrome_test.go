//go:build unix

package launch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// offline keeps a browser in a test from reaching any other machine.
const offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

func needChrome(t *testing.T) {
	t.Helper()
	_, err := launch.FindChrome("")
	need(t, "Chrome or Chromium", err)
}

func startChrome(t *testing.T, spec launch.ChromeSpec) *launch.Browser {
	t.Helper()
	needChrome(t)
	spec.Args = append(spec.Args, offline)
	browser := must(launch.StartChrome(t.Context(), spec))(t)
	t.Cleanup(func() { browser.Stop(t.Context()) })
	return browser
}

func TestChromeStartsAndLeavesNothing(t *testing.T) {
	tmp, port := ownTempDir(t), freePort(t)
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "")
	browser := startChrome(t, launch.ChromeSpec{Headless: runtime.GOOS != "linux", Args: []string{fmt.Sprintf("--remote-debugging-port=%d", port)}})
	want(t, "a note on the display", strings.Contains(browser.Note, "headless"), runtime.GOOS == "linux")

	var endpoint launch.Endpoint
	var err error
	eventually(t, "the port answers", func() bool {
		endpoint, err = launch.FindBrowser(t.Context(), "localhost", port, false)
		return err == nil
	})
	overPort := must(cdp.Dial(t.Context(), endpoint.URL))(t)
	defer overPort.Close()
	for _, conn := range []*cdp.Conn{browser.Conn(), overPort} {
		var answer struct{ TargetInfos []struct{ Type, URL string } }
		want(t, "the error", conn.Root().Call(t.Context(), "Target.getTargets", nil, &answer), nil)
		want(t, "a blank page open", strings.Contains(fmt.Sprint(answer), "{page about:blank}"), true)
	}
	_, err = launch.FindNode(t.Context(), "", port, false)
	wantError(t, err, protocol.CodeAttachFailed, "attach_chrome")

	var running struct{ ProcessInfo []struct{ ID int } }
	eventually(t, "the browser has several processes", func() bool {
		return browser.Conn().Root().Call(t.Context(), "SystemInfo.getProcessInfo", nil, &running) == nil && len(running.ProcessInfo) > 1
	})
	browser.Stop(t.Context())
	receive(t, browser.Done(), "the browser's end")
	for _, process := range running.ProcessInfo {
		want(t, "a process running", isRunning(process.ID), false)
	}
	wantNoScratch(t, tmp)
}

func TestChromeKeepsTheUsersProfile(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "my profile")
	spec := launch.ChromeSpec{Headless: true, UserDataDir: profile}
	browser := startChrome(t, spec)
	_, err := launch.StartChrome(t.Context(), spec)
	wantError(t, err, protocol.CodeLaunchFailed, "another browser is using")
	browser.Stop(t.Context())
	must(os.Stat(filepath.Join(profile, "Default")))(t)
	startChrome(t, spec)
}

func TestNoBrowserSurvivesOurSIGKILL(t *testing.T) {
	needChrome(t)
	wantNothingSurvivesSIGKILL(t, "chrome", 1)
}

func TestChromeFailures(t *testing.T) {
	dir := project(t, map[string]string{"broken": "#!/bin/sh\necho 'libnss3.so is missing' >&2; exit 127"})
	tmp := ownTempDir(t)
	_, err := launch.StartChrome(t.Context(), launch.ChromeSpec{Executable: filepath.Join(dir, "broken")})
	wantError(t, err, protocol.CodeLaunchFailed, "code 127", "libnss3.so is missing")

	// Chrome refuses its sandbox to root.
	if os.Geteuid() == 0 {
		needChrome(t)
		_, err = launch.StartChrome(t.Context(), launch.ChromeSpec{Headless: true, Sandbox: new(true)})
		wantError(t, err, protocol.CodeLaunchFailed, "sandbox: false")
	}
	wantNoScratch(t, tmp)

	t.Setenv("CHROME_PATH", filepath.Join(dir, "missing"))
	_, err = launch.FindChrome("")
	wantError(t, err, protocol.CodeNotFound, "CHROME_PATH")
	want(t, "the browser", must(launch.FindChrome(filepath.Join(dir, "broken")))(t), filepath.Join(dir, "broken"))
}
