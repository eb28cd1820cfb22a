package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"stepgate/adapter/protocol"
)

// FindChrome returns a browser's executable: the one given, else the one in
// STEPGATE_CHROME_PATH or CHROME_PATH, else Chrome, Chromium or Edge from PATH
// or its usual place.
func FindChrome(path string) (string, error) {
	source := "chrome_path"
	for _, variable := range []string{"STEPGATE_CHROME_PATH", "CHROME_PATH"} {
		if path == "" {
			path, source = os.Getenv(variable), variable
		}
	}
	if path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return "", protocol.Errorf(protocol.CodeNotFound, "%s names %q, which is not an executable. Correct it, or leave it out to use an installed browser.", source, path)
		}
		return found, nil
	}
	for _, candidate := range browserCandidates() {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	install := "sudo apt install chromium, or your distribution's equivalent"
	switch runtime.GOOS {
	case "darwin":
		install = "brew install --cask google-chrome"
	case "windows":
		install = "winget install Google.Chrome"
	}
	return "", protocol.Errorf(protocol.CodeNotFound, "found no Chrome, Chromium or Edge. Install one (%s), or name its executable in chrome_path or CHROME_PATH.", install)
}

func browserCandidates() []string {
	candidates := []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge", "microsoft-edge-stable", "msedge"}
	switch runtime.GOOS {
	case "darwin":
		for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Google Chrome Canary"} {
			for _, root := range []string{"/", os.Getenv("HOME")} {
				candidates = append(candidates, filepath.Join(root, "Applications", name+".app", "Contents", "MacOS", name))
			}
		}
	case "windows":
		for _, name := range []string{`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, variable := range []string{"LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"} {
				if root := os.Getenv(variable); root != "" {
					candidates = append(candidates, filepath.Join(root, name))
				}
			}
		}
	default:
		candidates = append(candidates, "/opt/google/chrome/chrome", "/usr/bin/google-chrome", "/usr/bin/chromium",
			"/usr/bin/chromium-browser", "/snap/bin/chromium", "/opt/microsoft/msedge/msedge")
	}
	return candidates
}
