package chrome

import (
	"context"
	"errors"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/chrome/loading"
	"stepgate/adapter/internal/loopback"
)

// watchScripts is for a page or an iframe. It does not wait.
func (h *thread) watchScripts(editor loading.Editor) (inForce backend.Pending, stop func()) {
	t := h.target
	reply, stop := loading.Watch(t.Context(), loading.Page{Session: h.session, Frame: t.RuntimeID, Spawn: t.Session.Spawn, KeepLocal: h.keepLocal}, editor)
	return v8.Pending(reply), stop
}

var errLosesLocal = errors.New("it would lose its access to local servers")

// keepLocal grants what a page on this machine needs no permission for. A grant
// serves only the top document's origin, and ends with our connection.
func (h *thread) keepLocal(ctx context.Context, url string, isOwnFrame bool) error {
	b := h.browser
	if b.process == nil || h.target.Parent != nil || !loopback.IsURL(url) || !isOwnFrame && origin(url) != origin(h.documentURLs(ctx, "")[0]) {
		return errLosesLocal
	}
	err := errLosesLocal
	// The first was split into the others.
	for _, name := range []string{"local-network-access", "local-network", "loopback-network"} {
		if b.conn.Root().Call(ctx, "Browser.setPermission", cdp.Params{"permission": cdp.Params{"name": name}, "setting": "granted", "origin": origin(url)}, nil) == nil {
			err = nil
		}
	}
	return err
}
