package workerd

import "testing"

func TestProxyPort(t *testing.T) {
	const entry = "--socket-addr=entry=127.0.0.1:8787"
	for name, c := range map[string]struct {
		args  []string
		ports []int
		want  int
	}{
		"the proxy":                  {[]string{"serve", entry}, []int{8787, 9230}, 9230},
		"on IPv6":                    {[]string{"--socket-addr=entry=[::1]:8787"}, []int{4000, 8787}, 4000},
		"one that was launched":      {[]string{entry}, []int{8787}, 0},
		"the one with the Workers":   {[]string{entry, "--inspector-addr=127.0.0.1:0"}, []int{8787, 9230}, 0},
		"an entry on any free port":  {[]string{"--socket-addr=entry=127.0.0.1:0"}, []int{4000, 4001}, 0},
		"that, without an inspector": {[]string{"--socket-addr=entry=127.0.0.1:0"}, []int{4000}, 0},
	} {
		if got := proxyPort(c.args, c.ports); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
