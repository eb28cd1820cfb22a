// Package check refuses probes that ask for nothing, or for what cannot go together.
package check

import (
	"fmt"
	"slices"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
)

// maxProbes keeps each probe's share of an answer large enough to be of use.
const maxProbes = 16

// MaxValues bounds the expressions that a probe reads at one place.
const MaxValues = 24

// Probes refuses probes that are malformed, before any program is touched.
func Probes(specs []protocol.Probe) error {
	if len(specs) == 0 {
		return protocol.Errorf(protocol.CodeMissingArg, `probes is empty; give at least one, such as {"file":"src/cart.ts","line":11}`)
	}
	if len(specs) > maxProbes {
		return protocol.Errorf(protocol.CodeLimitExceeded, "a trace takes at most %d probes; split them over several calls", maxProbes)
	}
	for i, spec := range specs {
		if code, problem := Probe(spec); problem != "" {
			return protocol.Errorf(code, "probes[%d] %s", i, problem)
		}
	}
	return nil
}

// Probe returns what is wrong with one probe, or "".
func Probe(spec protocol.Probe) (protocol.Code, string) {
	kinds := slices.DeleteFunc([]bool{spec.Line != 0 && spec.Writes == "", spec.Function != "", spec.Exceptions != "", spec.Writes != "", spec.Requests}, func(is bool) bool { return !is })
	switch {
	case len(kinds) != 1:
		return protocol.CodeInvalidArg, "needs exactly one of line, function, exceptions, writes and requests"
	case spec.Requests && spec.File != "":
		return protocol.CodeInvalidArg, "has file, which a probe with requests does not take"
	case spec.Line < 0:
		return protocol.CodeInvalidArg, "has a line below 1"
	case spec.Column < 0 || spec.Column > 0 && spec.Line == 0:
		return protocol.CodeInvalidArg, "has a column, which counts from 0 and needs line"
	case spec.Line > 0 && spec.File == "":
		return protocol.CodeMissingArg, "needs file beside line"
	case len(spec.Values) > 0 && (spec.Line == 0 && spec.Function == "" || spec.Writes != ""):
		return protocol.CodeInvalidArg, "has values, which only a probe of a line or a function takes"
	case len(spec.Values) > MaxValues:
		return protocol.CodeLimitExceeded, fmt.Sprintf("has more than %d values; use a second probe", MaxValues)
	case spec.When != "" && spec.Line == 0 && spec.Function == "":
		return protocol.CodeInvalidArg, "has when, which only a probe with line or function takes"
	case !slices.Contains([]string{"", protocol.ExceptionsMine, protocol.ExceptionsUncaught}, spec.Exceptions):
		return protocol.CodeInvalidArg, `must have "uncaught" or "mine" for exceptions`
	}
	for i, expression := range append([]string{spec.When, spec.Writes}, spec.Values...) {
		if err := logpoints.CheckExpression(jssyntax.EraseTypes(expression)); err != nil && (expression != "" || i > 1) {
			return protocol.CodeInvalidCondition, fmt.Sprintf("has %.200q, which does not parse: %v. Write one JavaScript expression", expression, err)
		}
	}
	return "", ""
}
