package editor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"stepgate/adapter/protocol"
)

func TestPlacesOfAChannel(t *testing.T) {
	variables := map[string]string{"HOME": "/Users/me", "LOCALAPPDATA": `C:\Users\me\AppData\Local`}
	canary := releases["Chrome"][2]
	for system, want := range map[string]string{
		"linux":   "google-chrome-canary",
		"darwin":  "/Users/me/Applications/Google Chrome Canary.app/Contents/MacOS/Google Chrome Canary",
		"windows": `C:\Users\me\AppData\Local\Google\Chrome SxS\Application\chrome.exe`,
	} {
		if got := canary.places(system, func(name string) string { return variables[name] }); !slices.Contains(got, want) {
			t.Errorf("%s looks in %q, and not in %s", system, got, want)
		}
	}
}

func TestAConfigurationChoosesItsBrowser(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is a channel found by its name on PATH")
	}
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	for _, name := range []string{"chromium", "google-chrome-canary", "microsoft-edge", "microsoft-edge-dev"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range [][3]string{
		{"chrome", "", ""},
		{"pwa-chrome", "stable", ""},
		{"stepgate", "canary", "google-chrome-canary"},
		{"msedge", "", "microsoft-edge"},
		{"pwa-msedge", "dev", "microsoft-edge-dev"},
		{"msedge", "/my/browser", "/my/browser"},
	} {
		got, err := browserOf(protocol.LaunchConfig{Type: c[0], RuntimeExecutable: c[1]})
		if err != nil || strings.TrimPrefix(got, bin+"/") != c[2] {
			t.Errorf("%s with %q gives %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
	if got, err := browserOf(protocol.LaunchConfig{Type: "msedge", RuntimeExecutable: "canary"}); err == nil || !strings.Contains(err.Error(), "Edge canary is not installed") {
		t.Errorf("a missing channel gives %q, %v", got, err)
	}
}
