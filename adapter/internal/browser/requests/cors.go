package requests

import (
	"cmp"
	"fmt"
	"strings"

	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
)

// corsError is CDP's Network.CorsErrorStatus.
type corsError struct{ CorsError, FailedParameter string }

// corsReasons words Chrome's reasons. Those about a preflight's answer have "Preflight" before the same names.
var corsReasons = map[string]string{
	"MissingAllowOriginHeader":  "{answer} has no Access-Control-Allow-Origin header. The server must allow {origin}",
	"AllowOriginMismatch":       "{answer} has Access-Control-Allow-Origin: {value}, which is not {origin}",
	"InvalidAllowOriginValue":   "{answer} has Access-Control-Allow-Origin: {value}, which is no origin. It must be {origin}",
	"MultipleAllowOriginValues": "{answer} has Access-Control-Allow-Origin: {value}. It must be {origin} alone, and come once",
	"WildcardOriginNotAllowed":  "the request has credentials, and {answer} has Access-Control-Allow-Origin: *. It must name {origin}",
	"InvalidAllowCredentials":   "the request has credentials, and {answer} lacks Access-Control-Allow-Credentials: true",
	"InvalidStatus":             "{answer} has an error status. The server must answer OPTIONS with 2xx, also without credentials",
	"DisallowedRedirect":        "{answer} is a redirect, which is not allowed. Use the final URL",

	"MethodDisallowedByPreflightResponse":  "the answer to the preflight (OPTIONS) does not list {value} in Access-Control-Allow-Methods",
	"HeaderDisallowedByPreflightResponse":  "the answer to the preflight (OPTIONS) does not list {value} in Access-Control-Allow-Headers",
	"InvalidAllowMethodsPreflightResponse": "the answer to the preflight (OPTIONS) has a malformed Access-Control-Allow-Methods: {value}",
	"InvalidAllowHeadersPreflightResponse": "the answer to the preflight (OPTIONS) has a malformed Access-Control-Allow-Headers: {value}",
	"DisallowedByMode":                     `the request has mode "same-origin", and goes to another origin`,
	"CorsDisabledScheme":                   "only http and https URLs can be fetched from another origin. Serve the page over HTTP",
}

const maxParameterChars = 200

// explain returns a sentence, or "" where there is no error or its name says all that we know. status may be 0.
func (c corsError) explain(origin string, status int) string {
	reason, preflight := strings.CutPrefix(c.CorsError, "Preflight")
	if corsReasons[reason] == "" {
		return ""
	}
	answer := "the response"
	if preflight {
		answer = "the answer to the preflight (OPTIONS)"
	} else if status != 0 {
		answer += fmt.Sprintf(" (status %d)", status)
	}
	return strings.NewReplacer(
		"{answer}", answer, "{origin}", cmp.Or(origin, "the page's origin"),
		"{value}", values.Truncate(policy.RedactURLs(c.FailedParameter), maxParameterChars),
	).Replace(corsReasons[reason])
}
