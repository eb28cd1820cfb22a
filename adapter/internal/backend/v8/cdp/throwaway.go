package cdp

import (
	"bytes"

	"stepgate/adapter/internal/backend"
)

var (
	scriptParsedPrefix = []byte(`{"method":"Debugger.scriptParsed"`)
	urlField           = []byte(`"url":"`)
	noURL              = []byte(`"`)
	ownURL             = []byte(backend.OwnScriptURL)
	noMapField         = []byte(`"sourceMapURL":""`)
)

// isThrowawayScript recognises the announcement of a script that is ours, or
// has neither a name nor a map. V8 sends one for every evaluation of a
// breakpoint's condition, so they are dropped before any decoding.
func isThrowawayScript(message []byte) bool {
	if !bytes.HasPrefix(message, scriptParsedPrefix) {
		return false
	}
	url := topLevelURL(message)
	return bytes.HasPrefix(url, ownURL) || bytes.HasPrefix(url, noURL) && bytes.Contains(message, noMapField)
}

// topLevelURL returns the message from the value of the script's own url on.
// The frames of its stack trace have a url too, and may come first.
func topLevelURL(message []byte) []byte {
	before, after, _ := bytes.Cut(message, urlField)
	if bytes.Contains(before, []byte(`"stackTrace":`)) {
		return message[bytes.LastIndex(message, urlField)+len(urlField):]
	}
	return after
}
