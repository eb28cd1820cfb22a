package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"stepgate/mcpserver"
	"stepgate/mcpserver/gateway/internal/limits"
	"stepgate/mcpserver/gateway/internal/oauth"
	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/web"
)

// clientRoutes serves everything that a client, and so the public URL, can reach.
func (g *Gateway) clientRoutes() http.Handler {
	gate := func(next http.Handler) http.Handler { return g.sameOrigin(g.unlessLocked(next)) }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", g.health)
	mux.HandleFunc("GET /healthz", g.health)
	mux.Handle(oauth.ResourcePath, gate(g.authorization.RequireToken(http.HandlerFunc(g.serveMCP))))
	g.authorization.Discovery(mux)
	g.authorization.Endpoints(mux, gate)

	public, _ := url.Parse(g.options.PublicURL) // publicOrigin made it
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A page whose name was rebound to this machine still sends its own name.
		name := (&url.URL{Host: r.Host}).Hostname()
		if !web.IsLoopback(r.Host) && (name == "" || !strings.EqualFold(name, public.Hostname())) {
			g.log.Add(owner.Entry{Kind: owner.KindSecurity, Event: "request refused", Outcome: "wrong_host"})
			refuse(w, http.StatusForbidden, "wrong_host", "the gateway does not go by that name. Its owner can add one with --public-url")
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (g *Gateway) sameOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host && origin != g.options.PublicURL {
			g.log.Add(owner.Entry{Kind: owner.KindSecurity, Event: "request refused", Outcome: "wrong_origin"})
			refuse(w, http.StatusForbidden, "wrong_origin", "web pages may not call the gateway. Connect from an MCP client")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g *Gateway) unlessLocked(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch settings, err := g.settings(); {
		case err != nil:
			refuse(w, http.StatusServiceUnavailable, "unavailable", "the gateway cannot read its state")
		case settings.Lockdown && oauth.WantsPage(r):
			oauth.ShowLocked(w)
		case settings.Lockdown:
			refuseLocked(w)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// health answers 200 in a lockdown too: a watchdog must not restart a gateway for obeying.
func (g *Gateway) health(w http.ResponseWriter, _ *http.Request) {
	settings, err := g.settings()
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, "unavailable", "the gateway cannot read its state")
		return
	}
	web.WriteJSON(w, http.StatusOK, map[string]any{"status": "ok", "lockdown": settings.Lockdown})
}

func (g *Gateway) serveMCP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcpserver.MaxMessageBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, "limit_exceeded", fmt.Sprintf("a message may have %d bytes at most", mcpserver.MaxMessageBytes))
		return
	} else if err != nil {
		refuse(w, http.StatusBadRequest, "invalid_request", "the request's body was cut short")
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	// The owner may have acted while the body was on its way.
	l, now := g.linkFor(auth.TokenInfoFromContext(r.Context()).UserID)
	if now.settings.Lockdown {
		refuseLocked(w)
		return
	} else if l == nil {
		g.authorization.Challenge(w, r)
		refuse(w, http.StatusUnauthorized, "invalid_token", "this client's access has ended. Authorize again")
		return
	}
	if r.Method == http.MethodPost {
		release, refusal := l.meter.Admit(limits.CountCalls(body), now.limits)
		if refusal != nil {
			g.log.Add(owner.Entry{
				Kind: owner.KindSecurity, Event: "call limited", Client: now.client.ID, ClientName: now.client.Name,
				Outcome: "rate_limited", Detail: refusal.Reason,
			})
			w.Header().Set("Retry-After", fmt.Sprint(int(refusal.RetryAfter.Seconds())))
			refuse(w, http.StatusTooManyRequests, "rate_limited", fmt.Sprintf("%s. Try again in %s", refusal.Reason, refusal.RetryAfter))
			return
		}
		defer release()
	}
	l.ServeHTTP(w, r)
}

func refuseLocked(w http.ResponseWriter) {
	refuse(w, http.StatusLocked, "locked", "the gateway is in lockdown until its owner runs `stepgate lockdown off`. Tokens stay good")
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	web.WriteJSON(w, status, map[string]string{"error": code, "error_description": message})
}
