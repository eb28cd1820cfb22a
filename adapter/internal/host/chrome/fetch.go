package chrome

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/loopback"
	"stepgate/sourcemaps"
)

// Fetch loads a map through the browser, which has the page's cookies and its
// view of the network. That works also while the page is paused.
func (h *thread) Fetch(ctx context.Context, url string) ([]byte, error) {
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		return nil, errors.New("a page's map must be at an http, https or data URL")
	}
	frame := h.owner()
	params := cdp.Params{"url": url, "options": cdp.Params{"disableCache": true, "includeCredentials": true}}
	if !strings.HasSuffix(frame.target.Type, "worker") {
		params["frameId"] = frame.target.RuntimeID
	}
	var reply struct {
		Resource struct {
			Success        bool
			NetErrorName   string
			HTTPStatusCode int
			Stream         string
		}
	}
	err := frame.session.Call(ctx, "Network.loadNetworkResource", params, &reply)
	switch resource := reply.Resource; {
	case err == nil && resource.Success:
		return readStream(ctx, frame.session, resource.Stream)
	case err == nil && resource.HTTPStatusCode >= 400:
		return nil, fmt.Errorf("the server answered %d", resource.HTTPStatusCode)
	case err == nil:
		err = errors.New(resource.NetErrorName)
	}
	// The browser refuses when the page's content security policy does, or when the page has gone.
	if page, _ := frame.target.Describe(); !h.browser.remote && origin(url) == origin(page) && loopback.IsURL(url) {
		return loopback.GetMap(ctx, url, sourcemaps.MaxSize)
	}
	return nil, err
}

func readStream(ctx context.Context, session *cdp.Session, handle string) ([]byte, error) {
	defer session.Send("IO.close", cdp.Params{"handle": handle})
	var data []byte
	for {
		var chunk struct {
			Data          string
			Base64Encoded bool
			EOF           bool
		}
		err := session.Call(ctx, "IO.read", cdp.Params{"handle": handle, "size": 4 << 20}, &chunk)
		if err == nil && chunk.Base64Encoded {
			data, err = base64.StdEncoding.AppendDecode(data, []byte(chunk.Data))
		} else {
			data = append(data, chunk.Data...)
		}
		if len(data) > sourcemaps.MaxSize {
			return nil, loopback.TooLarge(sourcemaps.MaxSize)
		}
		if err != nil || chunk.EOF {
			return data, err
		}
	}
}
