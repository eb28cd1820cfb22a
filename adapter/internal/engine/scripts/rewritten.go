package scripts

import "stepgate/adapter/internal/backend"

// Rewriting is what is known of a script whose text was changed before the runtime compiled it.
// Its positions arrive translated, so the original stands for it everywhere.
type Rewriting interface {
	OriginalText() string
}

// Draft returns a script that is in no set, and never runs. It shows where the runtime would stop in a text.
func (t *Set) Draft(announced backend.Script, of Rewriting) *Script {
	script := t.newScript(announced)
	script.Rewriting = of
	return script
}

// Local returns one of V8's positions as the script's own text counts it.
func (c *Script) Local(at Position) Position {
	if at.Line == c.Start.Line {
		at.Column -= c.Start.Column
	}
	at.Line -= c.Start.Line
	return at
}
