package activity

import (
	"encoding/json"
	"fmt"
	"strings"

	"stepgate/adapter/policy"
	"stepgate/mcpserver/gateway/internal/owner"
)

const (
	// maxDetail, in bytes, keeps the whole log under a megabyte.
	maxDetail = 1000
	// maxName, in bytes, is more than any real tool's name takes.
	maxName = 80
	// maxArguments, in bytes, bounds the work of redacting one call.
	maxArguments = 64 << 10
)

// Arguments returns a call's arguments as they may be logged.
func Arguments(raw json.RawMessage) string {
	if len(raw) > maxArguments {
		return fmt.Sprintf("(%d bytes of arguments)", len(raw))
	}
	var arguments map[string]any
	if json.Unmarshal(raw, &arguments) != nil || len(arguments) == 0 {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(mask(arguments, false)) // it was JSON a moment ago
	return strings.TrimSpace(text.String())
}

// mask redacts the strings in a JSON value, or with hidden replaces every leaf.
func mask(value any, hidden bool) any {
	switch v := value.(type) {
	case map[string]any:
		for name, inner := range v {
			v[name] = mask(inner, hidden || mayBeSecret(name))
		}
	case []any:
		for i, inner := range v {
			// As in ["--password", "x"].
			flag, _ := v[max(0, i-1)].(string)
			v[i] = mask(inner, hidden || i > 0 && strings.HasPrefix(flag, "-") && policy.IsSecretName(flag))
		}
	default:
		if hidden {
			return policy.Redacted
		} else if text, ok := v.(string); ok {
			return policy.RedactText(text)
		}
	}
	return value
}

func mayBeSecret(argument string) bool {
	switch argument {
	case "session", "session_id":
		return false // these name debug sessions
	case "env", "text", "value", "values", "prompt_text", "headers", "body", "origins", "state":
		return true // nothing tells a typed password from a typed name
	default:
		return policy.IsSecretName(argument)
	}
}

// Shorten cuts text to about limit bytes on one line, without the control and
// invisible characters that could make it pass for something else.
func Shorten(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if owner.Visible(r) {
			return r
		}
		return ' '
	}, text)
}
