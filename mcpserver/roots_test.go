package mcpserver

import "testing"

func TestARootIsReadAsAPath(t *testing.T) {
	for _, c := range []struct {
		uri     string
		windows bool
		want    string
	}{
		{"file:///home/me/my%20shop", false, "/home/me/my shop"},
		{"file://localhost/srv/100%", false, "/srv/100%"},
		{"/home/me/a%20b", false, "/home/me/a%20b"},
		{"file://other/srv", false, "other/srv"},
		{"file:///c%3A/Users/me", true, "c:/Users/me"},
		{`file://C:\Users\me`, true, `C:\Users\me`},
		{"/c:/Users/me", true, "c:/Users/me"},
		{"file://wsl.localhost/Debian/shop", true, "//wsl.localhost/Debian/shop"},
	} {
		if got := pathOf(c.uri, c.windows); got != c.want {
			t.Errorf("%s gives %q, want %q", c.uri, got, c.want)
		}
	}
}
