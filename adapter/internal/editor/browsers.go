package editor

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// release is one channel of a browser, and the names under which each system installs it.
type release struct {
	channel string
	// linux holds commands on PATH, and opt the file below /opt that they link to.
	linux []string
	opt   string
	// mac is the application's name, and windows its file below a folder of programs.
	mac, windows string
}

// releases holds each browser's channels, the steadiest first.
var releases = map[string][]release{
	"Chrome": {
		{"beta", []string{"google-chrome-beta"}, "google/chrome-beta/chrome", "Google Chrome Beta", `Google\Chrome Beta\Application\chrome.exe`},
		{"dev", []string{"google-chrome-unstable"}, "google/chrome-unstable/chrome", "Google Chrome Dev", `Google\Chrome Dev\Application\chrome.exe`},
		{"canary", []string{"google-chrome-canary"}, "google/chrome-canary/chrome", "Google Chrome Canary", `Google\Chrome SxS\Application\chrome.exe`},
	},
	"Edge": {
		{"stable", []string{"microsoft-edge-stable", "microsoft-edge", "msedge"}, "microsoft/msedge/msedge", "Microsoft Edge", `Microsoft\Edge\Application\msedge.exe`},
		{"beta", []string{"microsoft-edge-beta"}, "microsoft/msedge-beta/msedge", "Microsoft Edge Beta", `Microsoft\Edge Beta\Application\msedge.exe`},
		{"dev", []string{"microsoft-edge-dev"}, "microsoft/msedge-dev/msedge", "Microsoft Edge Dev", `Microsoft\Edge Dev\Application\msedge.exe`},
		{"canary", []string{"microsoft-edge-canary"}, "microsoft/msedge-canary/msedge", "Microsoft Edge Canary", `Microsoft\Edge SxS\Application\msedge.exe`},
	},
}

// places lists where a system may have the release.
func (r release) places(system string, getenv func(string) string) (places []string) {
	switch system {
	case "darwin":
		file := "/Applications/" + r.mac + ".app/Contents/MacOS/" + r.mac
		return []string{file, getenv("HOME") + file}
	case "windows":
		for _, variable := range []string{"LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"} {
			if root := getenv(variable); root != "" {
				places = append(places, root+`\`+r.windows)
			}
		}
		return places
	}
	return append(slices.Clone(r.linux), "/opt/"+r.opt)
}

// browserOf returns the executable that a configuration asks for, or "" for the usual one.
// As in vscode-js-debug, the type names the browser, and runtimeExecutable may name its channel.
func browserOf(config protocol.LaunchConfig) (string, error) {
	browser, channel := "Chrome", cmp.Or(config.RuntimeExecutable, "*")
	if strings.HasSuffix(config.Type, "msedge") {
		browser = "Edge"
	}
	switch {
	case !slices.Contains([]string{"*", "stable", "beta", "dev", "canary", "custom"}, channel):
		return config.RuntimeExecutable, nil
	case channel == "custom", browser == "Chrome" && channel == "stable":
		return "", nil
	case browser == "Chrome" && channel == "*":
		if _, err := launch.FindChrome(""); err == nil || os.Getenv("STEPGATE_CHROME_PATH")+os.Getenv("CHROME_PATH") != "" {
			return "", nil
		}
	}
	var tried []string
	for _, release := range releases[browser] {
		if channel != "*" && channel != release.channel {
			continue
		}
		for _, place := range release.places(runtime.GOOS, os.Getenv) {
			if found, err := exec.LookPath(place); err == nil {
				return found, nil
			}
			tried = append(tried, place)
		}
	}
	if channel != "*" {
		browser += " " + channel
	} else if browser == "Chrome" {
		// The launch says how to install one.
		return "", nil
	}
	return "", protocol.Errorf(protocol.CodeNotFound, "%s is not installed: there is no %s. Install it, or give a browser's path as runtimeExecutable", browser, strings.Join(tried, ", "))
}
