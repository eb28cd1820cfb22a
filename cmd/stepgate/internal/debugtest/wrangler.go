package debugtest

import (
	"io"
	"net/http"
	"slices"
	"strconv"
)

// UseWrangler gives the project a Node that can run wrangler, and keeps that off the network.
// It returns the arguments of a wrangler dev on a free port, and the URL that it will serve.
func (p *Project) UseWrangler(inspectorPort int) (dev []string, url string) {
	p.t.Helper()
	nodes := Nodes(p.t)
	at := slices.IndexFunc(nodes, func(node Node) bool { return node.Major > 22 || node.Major == 22 && node.Minor >= 19 })
	if at < 0 {
		Skip(p.t, "wrangler needs Node 22.19: name one in STEPGATE_TEST_NODES")
	}
	p.Node = nodes[at]
	p.Env = append(p.Env, "CLOUDFLARE_CF_FETCH_ENABLED=false", "WRANGLER_SEND_METRICS=false", "WRANGLER_SEND_ERROR_REPORTS=false",
		"WRANGLER_HIDE_BANNER=true", "HOME="+p.Temp, "XDG_CONFIG_HOME="+p.Temp)
	port := strconv.Itoa(FreePort(p.t))
	return []string{"dev", "--ip", "127.0.0.1", "--port", port, "--inspector-port", strconv.Itoa(inspectorPort)}, "http://127.0.0.1:" + port
}

// Request gets a page in the background. The channel gets its body, or the failure.
func (p *Project) Request(url string) <-chan string {
	body := make(chan string, 1)
	go func() {
		request, _ := http.NewRequestWithContext(p.t.Context(), http.MethodGet, url, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			body <- err.Error()
			return
		}
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(response.Body)
		body <- string(text)
	}()
	return body
}
