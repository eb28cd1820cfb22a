// Package inert rewrites code so that it throws an EvalError rather than change anything or run any
// of the program's code. It is for a runtime that will not refuse side effects by itself.
//
// Only reads, literals and operators are kept. What looks like a read may still run a getter, a
// proxy's trap or a valueOf, so each goes through a guard in guards.js that looks first.
package inert

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

//go:embed guards.js
var guardsSource string

// guards is the name by which rewritten code reaches them.
const guards = "__stepgateGuards"

// Surroundings says what the scope that the code runs in may hide.
type Surroundings struct {
	// With is set inside a with statement, where any name may be a getter.
	With bool
	// IsField reports whether a private name is known to have no getter. Nil means that none is.
	IsField func(name string) bool
}

// Rewrite returns an expression that gives the result of a script, or throws.
func Rewrite(script string, around Surroundings) string {
	tree, err := js.Parse(parse.NewInputString(script), js.Options{})
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), " on line ")
		return fmt.Sprintf("(()=>{throw new SyntaxError(%s)})()", strconv.QuoteToASCII(message))
	}
	results := []string{"void 0"}
	for _, statement := range tree.List {
		switch statement := statement.(type) {
		case *js.ExprStmt:
			results = append(results, around.value(statement.Value))
		case *js.EmptyStmt, *js.Comment:
		default:
			results = append(results, refusal)
		}
	}
	return fmt.Sprintf("(%s=>(%s))((()=>{%s\nreturn createGuards(globalThis)})())", guards, strings.Join(results, ","), guardsSource)
}

const refusal = guards + ".refuse()"

func guarded(guard string, arguments ...string) string {
	return guards + "." + guard + "(" + strings.Join(arguments, ",") + ")"
}

func (s Surroundings) primitive(e js.IExpr) string { return guarded("primitive", s.value(e)) }

func (s Surroundings) value(e js.IExpr) string {
	switch e := e.(type) {
	case *js.LiteralExpr:
		if e.TokenType != js.SuperToken && e.TokenType != js.ImportToken {
			return "(" + string(e.Data) + ")"
		}
	case *js.Var:
		return s.variable("", e)
	case *js.GroupExpr:
		return s.value(e.X)
	case *js.DotExpr, *js.IndexExpr, *js.CallExpr:
		return guarded("end", s.link(e))
	case *js.UnaryExpr:
		return s.unary(e)
	case *js.BinaryExpr:
		return s.binary(e)
	case *js.CondExpr:
		return "(" + s.value(e.Cond) + "?" + s.value(e.X) + ":" + s.value(e.Y) + ")"
	case *js.CommaExpr:
		items := make([]string, len(e.List))
		for i, item := range e.List {
			items[i] = s.value(item)
		}
		return "(" + strings.Join(items, ",") + ")"
	case *js.TemplateExpr:
		if e.Tag == nil {
			var text strings.Builder
			for _, part := range e.List {
				text.WriteString(string(part.Value) + s.primitive(part.Expr))
			}
			return text.String() + string(e.Tail)
		}
	case *js.ArrayExpr:
		return s.array(e)
	case *js.ObjectExpr:
		return s.object(e)
	}
	return refusal
}

func (s Surroundings) variable(operator string, v *js.Var) string {
	if s.With {
		return refusal
	}
	return "(" + guarded("name", strconv.Quote(string(v.Name()))) + "," + operator + string(v.Name()) + ")"
}

// link rewrites part of a chain of members and calls, which an optional link may cut short.
func (s Surroundings) link(e js.IExpr) string {
	switch e := e.(type) {
	case *js.DotExpr:
		name := e.Y.String()
		if !strings.HasPrefix(name, "#") {
			return guarded("get", s.link(e.X), strconv.Quote(name), strconv.FormatBool(e.Optional))
		}
		if s.IsField != nil && s.IsField(name) {
			return guarded("field", s.link(e.X), "o=>o."+name, strconv.FormatBool(e.Optional))
		}
		return refusal
	case *js.IndexExpr:
		return guarded("get", s.link(e.X), s.primitive(e.Y), strconv.FormatBool(e.Optional))
	case *js.CallExpr:
		method, isMethod := e.X.(*js.DotExpr)
		if !isMethod {
			return refusal
		}
		arguments := []string{s.link(method.X), strconv.Quote(method.Y.String()), strconv.FormatBool(method.Optional)}
		for _, argument := range e.Args.List {
			if argument.Rest {
				return refusal
			}
			arguments = append(arguments, s.value(argument.Value))
		}
		return guarded("call", arguments...)
	}
	return s.value(e)
}

func (s Surroundings) unary(e *js.UnaryExpr) string {
	switch e.Op {
	case js.TypeofToken:
		if v, isName := e.X.(*js.Var); isName {
			return s.variable("typeof ", v)
		}
		return "(typeof " + s.value(e.X) + ")"
	case js.NotToken, js.VoidToken:
		return "(" + e.Op.String() + " " + s.value(e.X) + ")"
	case js.PosToken, js.NegToken, js.BitNotToken:
		return "(" + e.Op.String() + s.primitive(e.X) + ")"
	default:
		return refusal
	}
}

func (s Surroundings) binary(e *js.BinaryExpr) string {
	switch operator := e.Op.String(); operator {
	case "===", "!==", "&&", "||", "??":
		return "(" + s.value(e.X) + operator + s.value(e.Y) + ")"
	case "==":
		return guarded("equal", s.value(e.X), s.value(e.Y))
	case "!=":
		return "(!" + guarded("equal", s.value(e.X), s.value(e.Y)) + ")"
	case "+", "-", "*", "/", "%", "**", "<", ">", "<=", ">=", "<<", ">>", ">>>", "&", "|", "^":
		return "(" + s.primitive(e.X) + operator + s.primitive(e.Y) + ")"
	}
	return refusal
}

func (s Surroundings) array(e *js.ArrayExpr) string {
	var items strings.Builder
	for _, item := range e.List {
		if item.Spread {
			return refusal
		}
		if item.Value != nil {
			items.WriteString(s.value(item.Value))
		}
		items.WriteByte(',')
	}
	return "[" + items.String() + "]"
}

func (s Surroundings) object(e *js.ObjectExpr) string {
	members := make([]string, len(e.List))
	for i, member := range e.List {
		switch {
		case member.Spread:
			members[i] = "..." + guarded("spread", s.value(member.Value))
		case member.Name == nil || member.Init != nil:
			return refusal
		case member.Name.IsComputed():
			members[i] = "[" + s.primitive(member.Name.Computed) + "]:" + s.value(member.Value)
		default:
			members[i] = string(member.Name.Literal.Data) + ":" + s.value(member.Value)
		}
	}
	return "({" + strings.Join(members, ",") + "})"
}
