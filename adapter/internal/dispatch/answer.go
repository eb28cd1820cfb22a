package dispatch

import (
	"encoding/json"
	"errors"
	"maps"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/mask"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// Redaction says which fields of an answer may hold a secret. Start from MaskURLs: the zero value is refused.
type Redaction struct {
	declared bool
	// rules is nil for an answer that goes out as it is.
	rules       mask.Rules
	openToAdmin bool
}

// MaskURLs masks the secrets in the fields that hold URLs, and in a failure's message. The
// program's own values are passed over: whoever looks at a variable has asked for it.
var MaskURLs = Redaction{declared: true, rules: mask.Rules{
	"url": policy.RedactURL, "js_url": policy.RedactURL, "script_url": policy.RedactURL,
	"source_map_url": policy.RedactURL, "redirected_to": policy.RedactURL,
	"file": policy.RedactURLs, "title": policy.RedactURLs, "snapshot": policy.RedactURLs, "stack": policy.RedactURLs,
	"note": policy.RedactURLs, "warning": policy.RedactURLs, "load_error": policy.RedactURLs,
	"value": nil, "vars": nil, "locals": nil, "attrs": nil, "fields": nil, "data": nil, "rows": nil, "odd": nil, "before_odd": nil, "unseen": nil,
}}

// And also applies a rule to the fields of that name.
func (r Redaction) And(field string, rule func(string) string) Redaction {
	r.rules = maps.Clone(r.rules)
	r.rules[field] = rule
	return r
}

// UnlessMayRunCode leaves the answer as it is for a client that could evaluate its way to it anyway.
func (r Redaction) UnlessMayRunCode() Redaction {
	r.openToAdmin = true
	return r
}

func (r Redaction) apply(body any, grant access.Grant) (any, error) {
	if r.rules == nil || r.openToAdmin && grant.MayRunCode() {
		return body, nil
	}
	encoded, err := wire.Encode(body)
	if err != nil {
		return nil, err
	}
	return json.RawMessage(r.rules.Apply(encoded)), nil
}

func (r Redaction) applyToFailure(err error) error {
	if failure, ok := errors.AsType[*protocol.Error](err); ok && r.rules != nil {
		return &protocol.Error{Code: failure.Code, Message: policy.RedactURLs(failure.Message)}
	}
	return err
}

// Cut says how an answer is kept to its size. The zero value is refused.
type Cut int

const (
	// Shorten cuts the longest strings of an answer that is over maxAnswerBytes. It is the last resort
	// for a handler that pages its lists, but met a name, a URL or a text of a size that nobody plans for.
	Shorten Cut = iota + 1
	// Whole is for a request whose caller says how much it wants.
	Whole
)

// maxAnswerBytes leaves room, below 16 KB, for the notices that an MCP server adds.
const maxAnswerBytes = 16_000

func (c Cut) apply(body any) (any, error) {
	if c == Whole {
		return body, nil
	}
	encoded, ok := body.(json.RawMessage)
	if !ok {
		var err error
		if encoded, err = wire.Encode(body); err != nil {
			return nil, err
		}
	}
	return json.RawMessage(mask.Shorten(encoded, maxAnswerBytes, values.Truncate)), nil
}
