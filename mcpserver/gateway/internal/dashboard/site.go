package dashboard

import (
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"stepgate/mcpserver/gateway/internal/web"
)

//go:embed site/*.html site/*.css site/*.js site/*.svg
var embedded embed.FS

// contentPolicy lets nothing load, run or frame but the site's own files. With
// no Trusted Types policy, the browser itself refuses to parse text as HTML.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// NewKey returns a secret for Site.
func NewKey() string { return rand.Text() + rand.Text() }

// Site serves the page, which holds no data, and api to whoever sends key as a
// bearer token. A cookie would not do: browsers send it to every port of a host,
// so any program under debug would get it. With none, there is no request to forge.
func Site(api http.Handler, key string, refused func(reason string)) http.Handler {
	site, _ := fs.Sub(embedded, "site") // the name is valid
	files := http.FileServerFS(site)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		refuse := func(status int, reason string) {
			refused(reason)
			http.Error(w, "Refused: "+reason+". Open the link that `stepgate dashboard` prints.", status)
		}
		switch origin := r.Header.Get("Origin"); {
		case !web.IsLoopback(r.Host), r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Forwarded-Host") != "":
			refuse(http.StatusForbidden, "the dashboard is served on loopback only")
		case origin != "" && origin != "http://"+r.Host:
			refuse(http.StatusForbidden, "the request comes from another site")
		case !strings.HasPrefix(r.URL.Path, "/api/"):
			files.ServeHTTP(w, r)
		case !carriesKey(r, key):
			refuse(http.StatusUnauthorized, "the owner's key is missing or wrong")
		default:
			api.ServeHTTP(w, r)
		}
	})
}

func carriesKey(r *http.Request, key string) bool {
	header, prefix := "Authorization", "Bearer "
	if r.URL.Path == socketPath {
		header, prefix = "Sec-WebSocket-Protocol", socketProtocol+", "
	}
	return subtle.ConstantTimeCompare([]byte(r.Header.Get(header)), []byte(prefix+key)) == 1
}
