package binding

import (
	"strconv"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
	"stepgate/sourcemaps"
)

// BreakpointSpec is a breakpoint as a client asked for it.
type BreakpointSpec struct {
	// File is a real path, or the name of a source that is not on disk.
	File string
	// At is in editor lines.
	At sourcemaps.Position
	// Function, if set, takes the place of At, and File may then be empty.
	Function string
	// Slide lets a breakpoint on a line without code move down to the next that has some.
	Slide bool

	Condition    string
	HitCondition string
	LogMessage   string
}

// Rule is what a breakpoint does when its place is reached.
type Rule struct {
	// Log is nil for a breakpoint that pauses.
	Log  *logpoints.Template
	Hits HitCondition
}

// Rule checks the breakpoint's condition, hit condition and message.
func (b BreakpointSpec) Rule() (Rule, error) {
	if b.Condition != "" {
		if err := logpoints.CheckExpression(jssyntax.EraseTypes(b.Condition)); err != nil {
			return Rule{}, protocol.Errorf(protocol.CodeInvalidCondition,
				"the condition %.200q does not parse: %v. Write one JavaScript expression, such as i === 3", b.Condition, err)
		}
	}
	hits, ok := parseHitCondition(b.HitCondition)
	if !ok {
		return Rule{}, protocol.Errorf(protocol.CodeInvalidCondition,
			"the hit condition %.50q does not parse. Write 5 for the fifth hit, >=5 for that and later ones, or %%5 for every fifth", b.HitCondition)
	}
	rule := Rule{Hits: hits}
	if b.LogMessage != "" {
		template, err := logpoints.Parse(b.LogMessage)
		if err != nil {
			return Rule{}, protocol.Errorf(protocol.CodeInvalidArg, "the log message cannot be used: %v", err)
		}
		rule.Log = &template
	}
	return rule, nil
}

// HitCondition selects passes by their number. The zero value selects all.
type HitCondition struct {
	operator string
	operand  int
}

func parseHitCondition(text string) (HitCondition, bool) {
	text = strings.Join(strings.Fields(text), "")
	if text == "" {
		return HitCondition{}, true
	}
	if strings.HasPrefix(text, "%") {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "===0"), "==0")
	}
	digits := strings.TrimLeft(text, "<>=%")
	operator := text[:len(text)-len(digits)]
	operand, err := strconv.Atoi(digits)
	if err != nil || operand < 0 {
		return HitCondition{}, false
	}
	switch operator {
	case "", "=", "==", "===":
		return HitCondition{"=", operand}, operand > 0
	case "%":
		return HitCondition{operator, operand}, operand > 0
	case ">", ">=", "<", "<=":
		return HitCondition{operator, operand}, true
	}
	return HitCondition{}, false
}

// Selects reports whether the pass with that number, from 1, counts as a hit.
func (h HitCondition) Selects(pass int) bool {
	switch h.operator {
	case "=":
		return pass == h.operand
	case "%":
		return pass%h.operand == 0
	case ">":
		return pass > h.operand
	case ">=":
		return pass >= h.operand
	case "<":
		return pass < h.operand
	case "<=":
		return pass <= h.operand
	}
	return true
}
