// Package loopback tells this machine's addresses from others, and fetches from those alone.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// IsHost reports whether a name or an address is this machine's. It resolves
// no name, since the answer could differ by the time we connect.
func IsHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.Unmap().IsLoopback()
}

// IsURL reports whether text is an HTTP or HTTPS address on this machine.
func IsURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && (parsed.Hostname() == "" || IsHost(parsed.Hostname()))
}

// TooLarge is the failure of a body with more than maxBytes.
func TooLarge(maxBytes int) error {
	return fmt.Errorf("it is larger than the limit of %d MB", maxBytes>>20)
}

// GetMap reads a source map at such an address. A debuggee's word is not enough to make us call another host.
func GetMap(ctx context.Context, url string, maxBytes int) ([]byte, error) {
	if !IsURL(url) {
		return nil, errors.New("only maps on this machine are fetched")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d", response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(maxBytes)+1))
	if len(data) > maxBytes {
		return nil, TooLarge(maxBytes)
	}
	return data, err
}
