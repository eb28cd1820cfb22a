// Package expression evaluates a small part of JavaScript over recorded values. It runs none of the
// program's code, and where a value was not kept, the result is unknown too.
package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
)

// Expression has been checked: Evaluate can do all that is in it.
type Expression struct {
	root *tree.Node
	// Names lists the variables that it reads, and "this" if it reads that.
	Names []string
}

// Parse refuses what would need the program to run.
func Parse(text string) (*Expression, error) {
	root, err := tree.ReadExpression(text)
	if err != nil {
		return nil, err
	}
	x := &Expression{root: root}
	return x, x.check(root, text)
}

var constants = map[string]recording.Value{
	"undefined": of(format.Undefined), "null": of(format.Null), "true": of(format.True), "false": of(format.False),
	"NaN": recording.NumberValue(math.NaN()), "Infinity": recording.NumberValue(math.Inf(1)),
}

func (x *Expression) check(n *tree.Node, text string) error {
	parts, supported := n.Parts, true
	switch n.Kind {
	case tree.Name, tree.This:
		if name := text[n.Start:n.End]; !constants[name].Known() && !slices.Contains(x.Names, name) {
			x.Names = append(x.Names, name)
		}
	case tree.Literal:
		supported = literal(n.Word).Known()
	case tree.Call:
		callee := parts[0]
		if parts = parts[1:]; functions[text[callee.Start:callee.End]] != nil {
			n.Word = text[callee.Start:callee.End]
		} else if supported = callee.Kind == tree.Member && methods[callee.Word] != nil; supported {
			parts = append([]*tree.Node{callee.Parts[0]}, parts...)
		}
		supported = supported && len(n.Parts) == 2
	case tree.Unary:
		supported = slices.Contains([]string{"!", "-", "+", "typeof"}, n.Word)
	case tree.Binary:
		supported = slices.Contains(operators, n.Word)
	case tree.Member, tree.Logical, tree.Conditional, tree.Group:
	default:
		supported = false
	}
	if !supported {
		return fmt.Errorf("%.60s cannot be evaluated over a recording, which runs no code. Use variables, members, operators, and %s", text[n.Start:n.End], callable)
	}
	for _, part := range parts {
		if part != nil {
			if err := x.check(part, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func literal(word string) recording.Value {
	if quote := word[0]; quote == '"' || quote == '\'' {
		inner := strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`).Replace(word[1 : len(word)-1])
		if text, err := strconv.Unquote(`"` + inner + `"`); err == nil {
			return recording.StringValue(text)
		}
	} else if n := parseNumber(strings.ReplaceAll(word, "_", "")); !math.IsNaN(n) {
		return recording.NumberValue(n)
	}
	return constants[word]
}

// ErrUnknown is the result of an expression that needs a value which was not kept.
var ErrUnknown = errors.New("the value was not kept")

// Evaluate returns the expression's value. lookup gives that of each of Names.
// An error other than ErrUnknown is what the program would have thrown.
func (x *Expression) Evaluate(r *recording.Recording, lookup func(name string) recording.Value) (recording.Value, error) {
	e := evaluation{r: r, lookup: lookup}
	value := e.value(x.root)
	return value, e.err
}

type evaluation struct {
	r      *recording.Recording
	lookup func(string) recording.Value
	// err is the first failure. Values after it mean nothing.
	err error
	// skipping is set in the rest of a chain that ?. has ended.
	skipping bool
}

func (e *evaluation) fail(err error) recording.Value {
	if e.err == nil {
		e.err = err
	}
	return recording.Value{}
}

func (e *evaluation) value(n *tree.Node) recording.Value {
	value := e.link(n)
	if e.skipping = false; !value.Known() {
		return e.fail(ErrUnknown)
	}
	return value
}

// link evaluates a node that may be part of a chain.
func (e *evaluation) link(n *tree.Node) recording.Value {
	switch n.Kind {
	case tree.This:
		return e.lookup("this")
	case tree.Name:
		if constant, ok := constants[n.Word]; ok {
			return constant
		}
		return e.lookup(n.Word)
	case tree.Literal:
		return literal(n.Word)
	case tree.Member, tree.Call:
		return e.access(n)
	case tree.Unary:
		return e.unary(n.Word, e.value(n.Parts[0]))
	case tree.Binary:
		return e.binary(n.Word, e.value(n.Parts[0]), e.value(n.Parts[1]))
	case tree.Logical:
		if left := e.value(n.Parts[0]); n.Word == "??" && !IsNullish(left) || n.Word == "||" && IsTruthy(left) || n.Word == "&&" && !IsTruthy(left) {
			return left
		}
	case tree.Conditional:
		if IsTruthy(e.value(n.Parts[0])) {
			return e.value(n.Parts[1])
		}
	}
	return e.value(n.Last())
}

func (e *evaluation) access(n *tree.Node) recording.Value {
	member := n
	if n.Kind == tree.Call {
		if member = n.Parts[0]; n.Word != "" {
			return functions[n.Word](e, e.value(n.Parts[1]))
		}
	}
	object := e.link(member.Parts[0])
	if e.skipping = e.skipping || member.Optional && IsNullish(object); e.skipping {
		return of(format.Undefined)
	}
	key := member.Word
	if member.Parts[1] != nil {
		key = recording.KeyName(e.value(member.Parts[1]))
	}
	switch {
	case IsNullish(object):
		return e.fail(fmt.Errorf("TypeError: Cannot read properties of %s (reading '%s')", e.r.Preview(object, 0), key))
	case n.Kind == tree.Call:
		return methods[key](e, object, e.value(n.Parts[1]))
	case object.Kind == format.String && key == "length":
		return recording.NumberValue(object.Number)
	case object.Kind == format.String:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(object.Text) && isASCII(object.Text[:i+1]) {
			return recording.StringValue(object.Text[i : i+1])
		}
		return recording.Value{}
	}
	value, _ := e.object(object).Member(key)
	return value
}

// object gives nothing for one that may have changed unseen.
func (e *evaluation) object(v recording.Value) recording.Object {
	if object := e.r.Object(v); !object.Stale {
		return object
	}
	return recording.Object{Stale: true}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c > 127 })
}
