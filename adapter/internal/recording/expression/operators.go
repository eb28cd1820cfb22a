package expression

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
)

type value = recording.Value

func of(kind format.Kind) value { return value{Value: format.Value{Kind: kind}} }

func boolean(holds bool) value {
	if holds {
		return of(format.True)
	}
	return of(format.False)
}

// IsNullish reports whether a value is null or undefined.
func IsNullish(v value) bool { return v.Kind == format.Null || v.Kind == format.Undefined }

// IsTruthy reports whether a value passes an if.
func IsTruthy(v value) bool {
	switch v.Kind {
	case format.Number, format.String:
		return v.Number != 0 && !math.IsNaN(v.Number)
	case format.BigInt:
		return v.Text != "0"
	}
	return v.Kind == format.True || v.Kind == format.Symbol || v.IsObject()
}

func parseNumber(text string) float64 {
	text = strings.TrimSpace(text)
	if len(text) > 2 && text[0] == '0' && strings.ContainsRune("xXoObB", rune(text[1])) {
		if n, err := strconv.ParseUint(text, 0, 64); err == nil {
			return float64(n)
		}
	} else if strings.Trim(strings.TrimSuffix(text, "Infinity"), "0123456789+-.eE") == "" {
		if n, err := strconv.ParseFloat(text, 64); err == nil || text == "" {
			return n
		}
	}
	return math.NaN()
}

// number fails for an object, whose valueOf would be the program's.
func (e *evaluation) number(v value) float64 {
	switch {
	case v.Kind == format.Number:
		return v.Number
	case v.Kind == format.String && !v.Cut, v.Kind == format.BigInt:
		return parseNumber(v.Text)
	case v.Kind == format.True:
		return 1
	case v.Kind == format.False, v.Kind == format.Null:
		return 0
	case v.Kind != format.Undefined:
		e.fail(ErrUnknown)
	}
	return math.NaN()
}

func (e *evaluation) text(v value) string {
	if v.IsObject() || v.Cut || v.Kind == format.Symbol {
		e.fail(ErrUnknown)
	}
	return recording.KeyName(v)
}

func (e *evaluation) unary(operator string, v value) value {
	switch operator {
	case "!":
		return boolean(!IsTruthy(v))
	case "-":
		return recording.NumberValue(-e.number(v))
	case "+":
		return recording.NumberValue(e.number(v))
	}
	if v.IsObject() && e.r.Object(v).Class == "Function" {
		return recording.StringValue("function")
	}
	return recording.StringValue(TypeOf(v))
}

// TypeOf is typeof, but gives "object" for a function too.
func TypeOf(v value) string {
	return [...]string{
		format.Undefined: "undefined", format.Null: "object", format.False: "boolean", format.True: "boolean", format.Number: "number",
		format.String: "string", format.BigInt: "bigint", format.Symbol: "symbol", format.Ref: "object", format.Accessor: "",
	}[v.Kind]
}

var operators = []string{"===", "!==", "==", "!=", "<", ">", "<=", ">=", "+", "-", "*", "/", "%", "**"}

func (e *evaluation) equal(a, b value) bool {
	same := a.Same(b) && !math.IsNaN(a.Number)
	if same && (a.Cut || b.Cut || a.Kind == format.Symbol) {
		e.fail(ErrUnknown)
	}
	return same
}

func (e *evaluation) binary(operator string, a, b value) value {
	switch texts := a.Kind == format.String && b.Kind == format.String; {
	case operator == "===" || operator == "!==":
		return boolean(e.equal(a, b) == (operator == "==="))
	case (operator == "==" || operator == "!=") && (IsNullish(a) || IsNullish(b)):
		return boolean((IsNullish(a) && IsNullish(b)) == (operator == "=="))
	case (operator == "==" || operator == "!=") && a.Kind == b.Kind:
		return e.binary(operator+"=", a, b)
	case operator == "+" && (a.Kind == format.String || b.Kind == format.String):
		return recording.StringValue(e.text(a) + e.text(b))
	case texts && (operator[0] == '<' || operator[0] == '>'):
		return arithmetic(operator, float64(strings.Compare(e.text(a), e.text(b))), 0)
	case (a.Kind == format.BigInt || b.Kind == format.BigInt) && !strings.ContainsAny(operator, "<>="):
		return value{}
	}
	return arithmetic(operator, e.number(a), e.number(b))
}

func arithmetic(operator string, a, b float64) value {
	switch operator {
	case "==", "!=":
		return boolean((a == b) == (operator == "=="))
	case "<", "<=":
		return boolean(a < b || a == b && operator == "<=")
	case ">", ">=":
		return boolean(a > b || a == b && operator == ">=")
	case "+":
		return recording.NumberValue(a + b)
	case "-":
		return recording.NumberValue(a - b)
	case "*":
		return recording.NumberValue(a * b)
	case "/":
		return recording.NumberValue(a / b)
	case "%":
		return recording.NumberValue(math.Mod(a, b))
	}
	return recording.NumberValue(math.Pow(a, b))
}

const callable = "includes, startsWith, endsWith, has, get, isNaN, Number.isNaN, Number.isInteger, Array.isArray or Math.abs, each with one argument"

var functions = map[string]func(e *evaluation, argument value) value{
	"isNaN":        func(e *evaluation, v value) value { return boolean(math.IsNaN(e.number(v))) },
	"Number.isNaN": func(_ *evaluation, v value) value { return boolean(v.Kind == format.Number && math.IsNaN(v.Number)) },
	"Number.isInteger": func(_ *evaluation, v value) value {
		return boolean(v.Kind == format.Number && math.Mod(v.Number, 1) == 0)
	},
	"Array.isArray": func(e *evaluation, v value) value { return boolean(v.IsObject() && e.r.Object(v).Class == "Array") },
	"Math.abs":      func(e *evaluation, v value) value { return recording.NumberValue(math.Abs(e.number(v))) },
}

var methods = map[string]func(e *evaluation, receiver, argument value) value{
	"includes": func(e *evaluation, receiver, argument value) value {
		if receiver.Kind == format.String {
			found := strings.Contains(receiver.Text, e.text(argument))
			return known(boolean(found), found || !receiver.Cut)
		}
		_, has := e.find(receiver, argument, format.Array)
		return has
	},
	"startsWith": func(e *evaluation, receiver, argument value) value {
		return known(boolean(strings.HasPrefix(receiver.Text, e.text(argument))), receiver.Kind == format.String && (!receiver.Cut || len(argument.Text) < len(receiver.Text)))
	},
	"endsWith": func(e *evaluation, receiver, argument value) value {
		return known(boolean(strings.HasSuffix(e.text(receiver), e.text(argument))), receiver.Kind == format.String)
	},
	"has": func(e *evaluation, receiver, argument value) value {
		_, has := e.find(receiver, argument, format.Map, format.Set)
		return has
	},
	"get": func(e *evaluation, receiver, argument value) value {
		entry, has := e.find(receiver, argument, format.Map)
		if has.Kind == format.False {
			return of(format.Undefined)
		}
		return entry
	},
}

func known(v value, sure bool) value {
	if sure {
		return v
	}
	return value{}
}

// find looks for a key of a Map, or a value of an array or a Set.
func (e *evaluation) find(receiver, wanted value, shapes ...format.Shape) (entry, has value) {
	object := e.object(receiver)
	if !slices.Contains(shapes, object.Shape) {
		return value{}, value{}
	}
	for _, member := range object.Members {
		if object.Shape == format.Map && member.Key.Same(wanted) || object.Shape != format.Map && member.Value.Same(wanted) {
			return member.Value, boolean(true)
		}
	}
	return value{}, known(boolean(false), len(object.Members) == object.Size)
}
