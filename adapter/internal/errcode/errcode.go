// Package errcode reads the code and the message of a failure that a client is to see.
package errcode

import (
	"encoding/json"
	"errors"
	"strings"

	"stepgate/adapter/protocol"
)

// Of returns "" for nil, and for an error that has no code yet.
func Of(err error) protocol.Code {
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		return failure.Code
	}
	return ""
}

// Message returns an error's text without its code.
func Message(err error) string {
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		return failure.Message
	}
	return err.Error()
}

// InvalidArguments words the failure to decode a request's arguments.
func InvalidArguments(name string, err error) error {
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) && mismatch.Field != "" {
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return protocol.Errorf(protocol.CodeInvalidArg, "%s: %s must be of type %s, not %s", name, field, mismatch.Type, mismatch.Value)
	}
	return protocol.Errorf(protocol.CodeInvalidArg, "%s: the arguments cannot be read: %v", name, err)
}
