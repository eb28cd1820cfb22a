package traffic

import (
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
)

// What is kept of the headers of one request or response.
const (
	maxHeaders     = 100
	maxHeaderChars = 1000
)

// KeptHeaders returns what a journal keeps of headers. Names are in lower case, and HTTP/2's pseudo-headers are left out.
func KeptHeaders(headers map[string]string) map[string]string {
	kept := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !strings.HasPrefix(name, ":") && len(kept) < maxHeaders {
			kept[strings.ToLower(name)] = values.Truncate(headers[name], maxHeaderChars)
		}
	}
	return kept
}

func masked(headers map[string]string) map[string]string {
	shown := make(map[string]string, len(headers))
	for name, value := range headers {
		shown[name] = policy.RedactHeader(name, value)
	}
	return shown
}
