package policy

import (
	"slices"
	"strings"
)

// authSchemes are the words that may stand before a credential. Any other could be part of it.
var authSchemes = []string{"basic", "bearer", "digest", "negotiate", "token"}

// RedactHeader masks the secrets in the value of an HTTP header, which has a line for each time that
// the header came. The names and attributes of cookies stay, and so does an authorization's scheme.
func RedactHeader(name, value string) string {
	name = strings.ToLower(name)
	lines := strings.Split(value, "\n")
	for i, line := range lines {
		switch {
		case name == "cookie":
			cookies := strings.Split(line, ";")
			for j := range cookies {
				cookies[j] = redactCookie(cookies[j])
			}
			lines[i] = strings.Join(cookies, ";")
		case name == "set-cookie":
			end := indexOrEnd(line, ";")
			lines[i] = redactCookie(line[:end]) + line[end:]
		case strings.HasPrefix(name, "access-control-"):
			// These only name other headers, or say whether credentials are allowed.
		case IsSecretName(name):
			if scheme, credential, _ := strings.Cut(line, " "); slices.Contains(authSchemes, strings.ToLower(scheme)) {
				lines[i] = strings.TrimSpace(scheme + " " + redactUnlessMissing(credential))
			} else {
				lines[i] = redactUnlessMissing(line)
			}
		default:
			lines[i] = RedactText(line)
		}
	}
	return strings.Join(lines, "\n")
}

func redactCookie(cookie string) string {
	if name, value, named := strings.Cut(cookie, "="); named {
		return name + "=" + redactUnlessMissing(value)
	}
	return redactUnlessMissing(cookie)
}

// redactUnlessMissing shows that a secret is missing, since that is often the very bug.
func redactUnlessMissing(secret string) string {
	if secret == "" || secret == "undefined" || secret == "null" {
		return secret
	}
	return Redacted
}
