package access

import "testing"

func TestFileURIsOnWindows(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///c%3A/My%20Shop/a.ts": `c:\My Shop\a.ts`,
		"file://localhost/C:/a.ts":    `C:\a.ts`,
		"file://C:/a.ts":              `C:\a.ts`,
		"file://nas/code/a.ts":        `\\nas\code\a.ts`,
		`C:\100%\a.ts`:                `C:\100%\a.ts`,
	} {
		if got := localPathOn("windows", uri); got != want {
			t.Errorf("%s gave %s", uri, got)
		}
	}
}
