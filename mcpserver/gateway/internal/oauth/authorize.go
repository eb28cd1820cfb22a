package oauth

import (
	_ "embed"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-oauth2/oauth2/v4"
	"github.com/go-oauth2/oauth2/v4/server"

	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/rights"
	"stepgate/mcpserver/gateway/internal/store"
	"stepgate/mcpserver/gateway/internal/web"
)

//go:embed page.html
var page string

// reloadSeconds is how often a page that waits asks again.
const reloadSeconds = "2"

var errRejected = &refusal{"access_denied", "the gateway's owner rejected this request"}

// authorize never blocks. While the owner has not answered it serves a page that reloads itself.
func (o *Server) authorize(w http.ResponseWriter, r *http.Request) {
	// Until the redirect URI is known to be the client's, nothing may be sent to it.
	client, err := o.findClient(r.FormValue("client_id"))
	if err != nil {
		showPage(w, http.StatusBadRequest, "Unknown client",
			"This gateway does not know that client_id. Clear the app's saved sign-in, so that it registers again.", "", "")
		return
	}
	if !slices.Contains(client.RedirectURIs, r.FormValue("redirect_uri")) {
		o.record(client, "authorization refused", "invalid_request", "unregistered redirect URI")
		showPage(w, http.StatusBadRequest, "Wrong redirect address", "The redirect_uri must be exactly one that the client registered.", "", "")
		return
	}
	ask, err := o.readAsk(r)
	var code string
	if err == nil {
		code, err = o.advance(client, ask)
	}
	switch {
	case errors.Is(err, rights.ErrBlocked), errors.Is(err, rights.ErrPairingOff):
		o.record(client, "authorization refused", "access_denied", err.Error())
		showPage(w, http.StatusForbidden, "Access refused", "No request was made: "+err.Error()+".", "", "")
	case err != nil:
		fields, _, _ := o.protocol.GetErrorData(r.Context(), err)
		if errors.Is(err, errRejected) || mayRedirect(client, r.FormValue("redirect_uri")) {
			o.redirect(w, r, fields)
		} else {
			showPage(w, http.StatusBadRequest, "Faulty request", fmt.Sprintf("No request was made: %s (%s).", fields["error_description"], fields["error"]), "", "")
		}
	case code != "":
		o.redirect(w, r, map[string]any{"code": code})
	default:
		w.Header().Set("Refresh", reloadSeconds)
		showPage(w, http.StatusOK, "Waiting for the gateway's owner",
			"The request of “"+client.Name+"” is pending. Accept it in the stepgate dashboard, where it shows this code, or with the command below. This page then moves on by itself.",
			ask.Code(), "stepgate clients accept "+client.ID+" --request "+ask.Code())
	}
}

// WantsPage reports whether r is a browser's request for the authorization page.
func WantsPage(r *http.Request) bool {
	return r.URL.Path == "/authorize" && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// ShowLocked stands in for the authorization page during a lockdown.
func ShowLocked(w http.ResponseWriter) {
	w.Header().Set("Refresh", reloadSeconds)
	showPage(w, http.StatusLocked, "The gateway is in lockdown", "Its owner has shut every client out. This page moves on by itself when the lockdown is lifted.", "", "")
}

// mayRedirect reports whether a browser may be sent to uri before the owner has answered.
// Anyone can register any address, so the gateway would otherwise be an open redirector.
func mayRedirect(client rights.Client, uri string) bool {
	parsed, err := url.Parse(uri)
	return client.Status == owner.Accepted || err == nil && parsed.Scheme == "http" && web.IsLoopback(parsed.Host)
}

func (o *Server) readAsk(r *http.Request) (rights.Ask, error) {
	request, err := o.protocol.ValidationAuthorizeRequest(r)
	if err != nil {
		switch r.FormValue("response_type") {
		case string(oauth2.Code):
		case "":
			return rights.Ask{}, &refusal{"invalid_request", "response_type is missing, and must be code"}
		default:
			return rights.Ask{}, &refusal{"unsupported_response_type", "response_type must be code"}
		}
		return rights.Ask{}, &refusal{"invalid_request", "PKCE is required: send a code_challenge of 43 characters, with code_challenge_method=S256"}
	}
	ask := rights.Ask{Client: request.ClientID, Challenge: request.CodeChallenge, RedirectURI: request.RedirectURI, Audience: o.audience()}
	return ask, o.checkParameters(r)
}

// advance files a new request, or returns a code for an accepted one. It returns neither code nor error while one waits.
func (o *Server) advance(client rights.Client, ask rights.Ask) (code string, err error) {
	var request rights.Request
	var found bool
	// A waiting page reloads every two seconds, which must not cost a write.
	err = o.store.View(func(tx *store.Tx) error {
		request, found = rights.FindRequest(tx, ask)
		return nil
	})
	switch {
	case err != nil:
	case !found && !o.strangers.Allow():
		err = &refusal{"temporarily_unavailable", "too many clients are asking for access. Try again shortly"}
	case !found:
		if err = o.store.Update(func(tx *store.Tx) error { return rights.AddRequest(tx, ask) }); err == nil {
			o.record(client, "access requested", "ok", ask.Code())
		}
	case request.Status == owner.Rejected:
		err = errRejected
	case request.Status == owner.Accepted:
		err = o.store.Update(func(tx *store.Tx) error {
			if request, found = rights.FindRequest(tx, ask); found && request.Status == owner.Accepted {
				code = rights.IssueCode(tx, request)
			}
			return nil
		})
	}
	return code, err
}

func (o *Server) redirect(w http.ResponseWriter, r *http.Request, fields map[string]any) {
	fields["iss"] = o.origin(r)
	location, err := o.protocol.GetRedirectURI(&server.AuthorizeRequest{
		ResponseType: oauth2.Code, RedirectURI: r.FormValue("redirect_uri"), State: r.FormValue("state"),
	}, fields)
	if err != nil {
		o.fail(w, r, err)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusFound)
}

// showPage fills in page.html, whose slots all stand in text. html/template
// would add its start-up cost to every stepgate process for this one page.
func showPage(w http.ResponseWriter, status int, title, text, code, command string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = strings.NewReplacer(
		"{title}", html.EscapeString(title), "{text}", html.EscapeString(text),
		"{code}", html.EscapeString(code), "{command}", html.EscapeString(command),
	).WriteString(w, page)
}
