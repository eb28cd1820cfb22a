package launch

import "testing"

func TestDeniesInspector(t *testing.T) {
	for _, c := range []struct {
		command, nodeOptions string
		denies               bool
	}{
		{"node --permission a.js", "", true},
		{"node.exe -r ./b.js --no-warnings --experimental-permission a.js", "", true},
		{"sh -c /usr/bin/node --allow-fs-read . --permission a.js", "", true},
		{"npm start", "--no-warnings --permission", true},
		{"node --permission --allow-inspector a.js", "", false},
		{"node --permission a.js", "--allow-inspector", false},
		{"node --no-warnings a.js --permission", "", false},
		{"node --permission-audit a.js", "", false},
		{"tool --permission", "", false},
	} {
		if got := deniesInspector(c.command, c.nodeOptions); got != c.denies {
			t.Errorf("%q with NODE_OPTIONS %q: got %v", c.command, c.nodeOptions, got)
		}
	}
}
