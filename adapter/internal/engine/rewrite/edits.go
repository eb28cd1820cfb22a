package rewrite

import (
	"fmt"
	"strings"

	"stepgate/adapter/internal/instrument"
)

// EditsOf returns the splices of a text as Go counts, for a host that changes the text itself.
func EditsOf(text string, splices []Splice) instrument.Edits {
	return (&Text{text: text}).edits(splices)
}

// Check fails if edits break a text's syntax, for a runtime that has no second try at a module.
// compile has the runtime compile a function's body, which never runs.
func Check(text string, goal instrument.Goal, edits instrument.Edits, compile func(body string) error) error {
	try := func(text string) error {
		if goal != instrument.Module {
			return compile(text)
		}
		module, err := instrument.ReadRewritten(text)
		if err != nil {
			return err
		}
		body := module.AsFunctionBody().Apply(text)
		if strings.HasPrefix(body, "#!") {
			body = "//" + body
		}
		return compile(`"use strict";` + body)
	}
	// Some modules are no function's body even as they were written.
	if err := try(edits.Apply(text)); err != nil && try(text) == nil {
		return fmt.Errorf("its rewriting does not compile: %w", err)
	}
	return nil
}
