package approvals

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"stepgate/mcpserver/gateway/internal/owner"
)

// Fields lists every value in a call's arguments, which are a JSON object, in their
// order. Code is then read as it will run, however deep it lies, and not as an escaped string.
func Fields(arguments string) []owner.Field {
	return appendFields([]owner.Field{}, "", json.RawMessage(arguments))
}

func appendFields(fields []owner.Field, path string, value json.RawMessage) []owner.Field {
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	first, _ := decoder.Token() // what is not JSON is shown as it is
	if text, ok := first.(string); ok && strings.TrimSpace(text) != "" {
		return append(fields, owner.Field{Name: path, Value: text, Text: true})
	}
	if _, nested := first.(json.Delim); !nested || !decoder.More() {
		return append(fields, owner.Field{Name: path, Value: string(value)})
	}
	for i := 0; decoder.More(); i++ {
		inner := fmt.Sprintf("%s[%d]", path, i)
		if first == json.Delim('{') {
			key, _ := decoder.Token() // a failure repeats in Decode
			inner = member(path, fmt.Sprint(key))
		}
		var element json.RawMessage
		if decoder.Decode(&element) != nil {
			return append(fields, owner.Field{Name: path, Value: string(value)})
		}
		fields = appendFields(fields, inner, element)
	}
	return fields
}

// member quotes a key that could pass for a path, since a client chooses some keys, such as those of env.
func member(path, key string) string {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return path + "[" + strconv.Quote(key) + "]"
	}
	return strings.TrimPrefix(path+"."+key, ".")
}
