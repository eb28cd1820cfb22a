package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"stepgate/adapter/internal/loopback"
	"stepgate/adapter/protocol"
)

const (
	// discoveryTimeout bounds one question to a debugging port. An inspector
	// answers from a thread of its own, however busy its program is.
	discoveryTimeout = 3 * time.Second
	// maxDiscoveryBytes bounds the answer: room for thousands of tabs.
	maxDiscoveryBytes = 4 << 20
)

// Endpoint is a place to connect a debugger to.
type Endpoint struct {
	// URL is the ws:// address.
	URL string
	// ID, Type, Title and TargetURL are what the runtime says of itself, where it was asked.
	ID, Type, Title, TargetURL string
	Host                       string
	Port                       int
	// Remote says that the host is not loopback, so that its paths are not ours.
	Remote bool
}

// CheckHost accepts loopback hosts, and others only if allowRemote.
func CheckHost(host string, allowRemote bool) (remote bool, err error) {
	host = bareHost(host)
	_, parseErr := netip.ParseAddr(host)
	switch {
	case loopback.IsHost(host):
		return false, nil
	case parseErr != nil && strings.ContainsAny(host, ":/@?#\\ "):
		return false, protocol.Errorf(protocol.CodeInvalidArg, "%q is not a host. Give a name or an address alone, such as 127.0.0.1, and the port separately.", host)
	case !allowRemote:
		return true, protocol.Errorf(protocol.CodeRemoteBlocked, "%s is not a loopback host. Forward its port to this machine (ssh -L), or start stepgate with --allow-remote.", host)
	}
	return true, nil
}

func bareHost(host string) string {
	if host = strings.Trim(strings.TrimSpace(host), "[]"); host == "" {
		return "127.0.0.1"
	}
	return host
}

func checkPort(port int) error {
	if port < 1 || port > 65535 {
		return protocol.Errorf(protocol.CodeInvalidArg, "%d is not a port. Give a number from 1 to 65535.", port)
	}
	return nil
}

// ParseURL checks an inspector's ws:// or wss:// URL.
func ParseURL(wsURL string, allowRemote bool) (Endpoint, error) {
	parsed, err := url.Parse(strings.TrimSpace(wsURL))
	if err != nil || parsed.Scheme != "ws" && parsed.Scheme != "wss" || parsed.Hostname() == "" {
		return Endpoint{}, protocol.Errorf(protocol.CodeInvalidArg, "%q is not a WebSocket URL. Give the ws://HOST:PORT/ID that the program printed, or only its port.", wsURL)
	}
	endpoint := Endpoint{URL: parsed.String(), ID: parsed.Path[strings.LastIndex(parsed.Path, "/")+1:], Host: parsed.Hostname(), Port: 80}
	if parsed.Port() != "" {
		endpoint.Port, _ = strconv.Atoi(parsed.Port())
	} else if parsed.Scheme == "wss" {
		endpoint.Port = 443
	}
	if err := checkPort(endpoint.Port); err != nil {
		return Endpoint{}, err
	}
	if endpoint.Remote, err = CheckHost(endpoint.Host, allowRemote); err != nil {
		return Endpoint{}, err
	}
	return endpoint, nil
}

// localEndpoint parses the URL that a process on this machine gives for its own inspector.
func localEndpoint(wsURL string) (Endpoint, error) {
	endpoint, err := ParseURL(wsURL, true)
	if host := reachableHost(endpoint.Host); err == nil && host != endpoint.Host {
		return ParseURL("ws://"+hostPort(host, endpoint.Port)+"/"+endpoint.ID, true)
	}
	return endpoint, err
}

// reachableHost turns the address that a socket is bound to into one to connect to.
func reachableHost(bound string) string {
	switch bound {
	case "0.0.0.0", "*":
		return "127.0.0.1"
	case "::":
		return "::1"
	}
	return bound
}

func hostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// listing is an entry of /json/list, or all of /json/version.
type listing struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Title   string `json:"title"`
	URL     string `json:"url"`
	Browser string `json:"Browser"`
	Socket  string `json:"webSocketDebuggerUrl"`
}

// debugPort is an address that is said to be a debugging port.
type debugPort struct {
	host   string
	port   int
	remote bool
}

func (d debugPort) String() string { return hostPort(d.host, d.port) }

// FindNode asks a port for its Node inspector.
func FindNode(ctx context.Context, host string, port int, allowRemote bool) (Endpoint, error) {
	return discover(ctx, host, port, allowRemote, debugPort.program,
		fmt.Sprintf("Start the program with --inspect=%d, or attach by pid.", port))
}

// FindBrowser asks a port for the browser-wide endpoint of Chrome, Edge or Electron.
func FindBrowser(ctx context.Context, host string, port int, allowRemote bool) (Endpoint, error) {
	return discover(ctx, host, port, allowRemote, debugPort.browser,
		fmt.Sprintf("Start the browser with --remote-debugging-port=%d and a --user-data-dir of its own, or launch one.", port))
}

var (
	errUnreachable  = errors.New("nothing is listening")
	errNotInspector = errors.New("not a debugging port")
)

func discover(ctx context.Context, host string, port int, allowRemote bool, ask func(debugPort, context.Context) (Endpoint, error), next string) (Endpoint, error) {
	remote, err := CheckHost(host, allowRemote)
	if err != nil {
		return Endpoint{}, err
	}
	if err := checkPort(port); err != nil {
		return Endpoint{}, err
	}
	hosts := []string{bareHost(host)}
	if strings.EqualFold(hosts[0], "localhost") {
		hosts = []string{"127.0.0.1", "::1"}
	}
	var failure error
	for _, host := range hosts {
		endpoint, err := ask(debugPort{host, port, remote}, ctx)
		if err == nil {
			return endpoint, nil
		}
		if failure == nil || errors.Is(failure, errUnreachable) && !errors.Is(err, errUnreachable) {
			failure = err
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return Endpoint{}, interrupted(ctx, "the port answered")
	}
	if explained, ok := errors.AsType[*protocol.Error](failure); ok {
		return Endpoint{}, explained
	}
	return Endpoint{}, protocol.Errorf(protocol.CodeAttachFailed, "cannot attach to %s: %v. %s", hostPort(bareHost(host), port), failure, next)
}

// TypeBun is the Type of Bun's own inspector. Its port does not tell its URL.
const TypeBun = "bun"

// program is node, but also knows Bun.
func (d debugPort) program(ctx context.Context) (Endpoint, error) {
	endpoint, err := d.node(ctx)
	var version listing
	switch {
	case strings.HasPrefix(endpoint.Title, "bun["):
		return Endpoint{}, protocol.Errorf(protocol.CodeUnsupportedTarget,
			"Bun cannot be debugged through node:inspector, which %s belongs to. Start it with --inspect, and attach to the ws:// URL that it prints.", d)
	case errors.Is(err, errNotInspector) && d.get(ctx, "/json/version", &version) == nil && version.Browser == "Bun":
		return Endpoint{Type: TypeBun}, nil
	}
	return endpoint, err
}

func (d debugPort) node(ctx context.Context) (Endpoint, error) {
	var targets []listing
	if err := d.get(ctx, "/json/list", &targets); err != nil {
		return Endpoint{}, err
	}
	for _, target := range targets {
		if target.Type == "node" {
			return d.endpoint(target)
		}
	}
	if browser, err := d.browser(ctx); err == nil {
		return Endpoint{}, protocol.Errorf(protocol.CodeAttachFailed, `%s is the debugging port of a browser (%s), not of Node. Use attach_chrome, or type "chrome".`, d, browser.Title)
	}
	return Endpoint{}, fmt.Errorf("%w: it lists no Node process", errNotInspector)
}

// Programs lists all that the inspector at an endpoint's port serves.
func Programs(ctx context.Context, at Endpoint) (programs []Endpoint, err error) {
	d := debugPort{at.Host, at.Port, at.Remote}
	var targets []listing
	err = d.get(ctx, "/json/list", &targets)
	for _, target := range targets {
		if endpoint, err := d.endpoint(target); err == nil && target.Type == "node" {
			programs = append(programs, endpoint)
		}
	}
	return programs, err
}

func (d debugPort) browser(ctx context.Context) (Endpoint, error) {
	var version listing
	if err := d.get(ctx, "/json/version", &version); err != nil {
		return Endpoint{}, err
	}
	if strings.HasPrefix(version.Browser, "node.js") {
		return Endpoint{}, protocol.Errorf(protocol.CodeAttachFailed, `%s is the inspector of Node (%s), not a browser. Use attach_node, or type "node".`, d, version.Browser)
	}
	version.Type, version.Title = "browser", version.Browser
	return d.endpoint(version)
}

// endpoint takes only the path from the listed URL. Its host is wrong behind a
// forwarded port, and could lead to one that the caller never allowed.
func (d debugPort) endpoint(target listing) (Endpoint, error) {
	listed, err := url.Parse(target.Socket)
	if err != nil || target.Socket == "" {
		return Endpoint{}, fmt.Errorf("%w: it names no WebSocket URL", errNotInspector)
	}
	socket := url.URL{Scheme: "ws", Host: d.String(), Path: listed.Path, RawQuery: listed.RawQuery}
	return Endpoint{
		URL: socket.String(), ID: target.ID, Type: target.Type, Title: target.Title, TargetURL: target.URL,
		Host: d.host, Port: d.port, Remote: d.remote,
	}, nil
}

func (d debugPort) get(ctx context.Context, path string, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.String()+path, nil)
	if err != nil {
		return err
	}
	// A bare transport follows no redirect and uses no proxy.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("%w (%w)", errUnreachable, failed.Err)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("it did not answer in time")
	}
	if err != nil {
		return fmt.Errorf("%w: it does not speak HTTP", errNotInspector)
	}
	defer response.Body.Close()
	if _, err := netip.ParseAddr(d.host); err != nil && response.StatusCode >= http.StatusBadRequest {
		return protocol.Errorf(protocol.CodeAttachFailed, "%s answered %s with status %d. Node and Chrome refuse to be addressed by a host name: give the IP address.", d, path, response.StatusCode)
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%w: it answered %s with status %d", errNotInspector, path, response.StatusCode)
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxDiscoveryBytes)).Decode(answer) != nil {
		return fmt.Errorf("%w: its answer to %s is not an inspector's", errNotInspector, path)
	}
	return nil
}
