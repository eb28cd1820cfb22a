package watch

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/loopback"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// maxTriggerBodyBytes bounds what is read of a response, which may be a stream without end.
const maxTriggerBodyBytes = 16 << 20

func checkHTTPTrigger(r *dispatch.Request, trigger *protocol.HTTPTrigger) error {
	address, err := url.Parse(trigger.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return protocol.Errorf(protocol.CodeInvalidArg, "trigger.http.url must be a whole URL, such as http://localhost:3000/orders")
	}
	if _, err := launch.CheckHost(address.Hostname(), r.Registry.Options.AllowRemote); err != nil {
		return protocol.Errorf(protocol.CodeRemoteBlocked, "an HTTP trigger goes only to this machine, and %.100s is not loopback. Use localhost, or start stepgate with --allow-remote", address.Hostname())
	}
	if _, err := httpRequest(context.Background(), trigger); err != nil {
		return protocol.Errorf(protocol.CodeInvalidArg, "trigger.http cannot be sent: %v", err)
	}
	return r.Grant.PermitTarget(trigger.URL)
}

func httpRequest(ctx context.Context, trigger *protocol.HTTPTrigger) (*http.Request, error) {
	body, isText := trigger.Body.(string)
	method := http.MethodGet
	if trigger.Body != nil {
		method = http.MethodPost
		if !isText {
			encoded, err := json.Marshal(trigger.Body)
			if err != nil {
				return nil, err
			}
			body = string(encoded)
		}
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(strings.ToUpper(trigger.Method), method), trigger.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if json.Valid([]byte(body)) {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range trigger.Headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

// triggerDialer checks the address that a name resolved to, which its spelling does not prove.
func (st *stage) triggerDialer() *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		host, _, _ := net.SplitHostPort(address)
		_, err := launch.CheckHost(host, st.r.Registry.Options.AllowRemote)
		return err
	}}
}

func (st *stage) awaitPort(ctx context.Context, trigger *protocol.HTTPTrigger) error {
	address, err := url.Parse(trigger.URL)
	if err != nil {
		return err
	}
	hostPort := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme))
	open := false
	_ = pollUntil(ctx, func() bool {
		if conn, err := st.triggerDialer().DialContext(ctx, "tcp", hostPort); err == nil {
			open = true
			_ = conn.Close()
		}
		return open || st.sessions[0].Ended() != nil
	})
	if !open {
		return protocol.Errorf(protocol.CodeTimeout, "nothing listened on %s, so the request was not sent. Check the port against the program's output, or raise timeout_ms", hostPort)
	}
	return nil
}

func (st *stage) sendRequests(ctx context.Context, trigger *protocol.HTTPTrigger, result *protocol.Triggered) error {
	transport := &http.Transport{
		DialContext: st.triggerDialer().DialContext,
		// A development server's certificate is self-signed, and on loopback nobody stands in between.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: loopback.IsURL(trigger.URL)}, //nolint:gosec // See above.
	}
	defer transport.CloseIdleConnections()
	if trigger.Repeat > 1 {
		result.Statuses = map[int]int{}
	}
	for range max(trigger.Repeat, 1) {
		request, err := httpRequest(ctx, trigger)
		if err == nil {
			err = exchange(transport, request, result)
		}
		if err != nil && ctx.Err() == nil {
			return protocol.Errorf(protocol.CodeRuntime, "the request failed: %v", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func exchange(transport *http.Transport, request *http.Request, result *protocol.Triggered) error {
	sent := time.Now()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if result.Status = response.StatusCode; result.Statuses != nil {
		result.Statuses[response.StatusCode]++
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxTriggerBodyBytes))
	result.Body = values.Truncate(strings.ToValidUTF8(string(body), "?"), maxTriggerTextChars)
	result.MS = int(time.Since(sent).Milliseconds())
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the server hung up in the middle of its response")
	}
	return err
}
