package instrument

import (
	"slices"
	"sort"
	"strconv"

	"stepgate/adapter/internal/jssyntax"
)

// result starts each name that added code declares. With that prefix, no list of variables shows them.
const result = "__stepgateR"

// Call runs code as a function starts, and as it ends in any way.
type Call struct {
	// Body is the offset of the function's brace, or of an arrow's expression.
	Body int
	// Code gives the two pieces. enter sees the parameters, and leave runs after the function's own finally blocks.
	Code  func(Variables) (enter, leave string)
	Steps []Step
}

// Step is a Line in the function of a Call, whose code has that call's variables.
type Step struct {
	// Line has no Code.
	Line
	Code func(Variables) string
	// Returns says that V8 calls the stop a return. Optional lets the step be left out if it has no place.
	Returns, Optional bool
}

func (s Step) addTo(r *rewriting, function int32, v Variables) error {
	s.Line.Code = s.Code(v)
	code, err := guarded(s.Line.Code)
	switch {
	case err != nil:
		return err
	case !s.Returns:
		err = s.Line.addTo(r)
	case !r.atReturn(function, int32(s.At), code):
		err = ErrNoPlace
	}
	if s.Optional {
		return nil
	}
	return err
}

// Variables names what belongs to one call.
type Variables struct {
	// State starts undefined, and is the point's own.
	State string
	// Result is what was returned, or with Threw what was thrown.
	// For the constructor of a derived class, that is the new object unless it returns another.
	Result, Threw string
}

// Bodies returns every offset that a Call can have.
func (s *Script) Bodies() (offsets []int) {
	for i := range s.Functions {
		if s.canSurround(&s.Functions[i]) {
			offsets = append(offsets, int(s.Functions[i].Body))
		}
	}
	return offsets
}

func (c Call) addTo(r *rewriting) error {
	// A function in a default value starts later than the one that it belongs to, and has its body earlier.
	after := sort.Search(len(r.Functions), func(i int) bool { return int(r.Functions[i].Start) >= c.Body })
	for i := int32(after) - 1; i >= 0; i-- {
		if f := &r.Functions[i]; int(f.Body) == c.Body {
			if !r.canSurround(f) {
				return ErrUnsafe
			}
			r.calls[i] = append(r.calls[i], c)
			return nil
		}
	}
	return ErrNoPlace
}

// ownStatements leaves out those of the functions inside.
func (s *Script) ownStatements(f *jssyntax.Function) (own []jssyntax.Statement) {
	for rest := s.statementsIn(f.Body, f.End); len(rest) > 0; {
		if scope := s.FunctionScope(rest[0].Scope); scope == f.Scope {
			own, rest = append(own, rest[0]), rest[1:]
		} else {
			rest = s.statementsIn(min(max(s.Scopes[scope].End, s.start(rest[0])+1), f.End), f.End)
		}
	}
	return own
}

// canSurround reports whether a function's body means the same inside a block.
func (s *Script) canSurround(f *jssyntax.Function) bool {
	if f.End <= f.Body || s.touchesWith(f.Body, f.End) {
		return false
	}
	if f.Concise {
		return f.Arrow && s.endsSurely(jssyntax.Statement{First: s.tokenFrom(f.Body), End: s.tokenFrom(f.End)})
	}
	// In a block a function declaration is like a let, which no var, parameter or inner function may share a name with.
	declared := map[string]int{}
	for _, statement := range s.ownStatements(f) {
		at := s.afterLabels(statement)
		if s.word(at) == "return" && !s.endsSurely(statement) {
			return false
		}
		if s.word(at) == "async" {
			at++
		}
		if s.word(at) == "function" && statement.Scope == f.Scope {
			if at++; s.word(at) == "*" {
				at++
			}
			declared[s.word(at)] = 0
		}
	}
	if len(declared) == 0 {
		return true
	}
	for _, use := range s.UsesBetween(f.Start, f.End) {
		name := s.WordAt(use.Start)
		count, named := declared[name]
		if name != "eval" && (!named || !use.Declares) || s.FunctionScope(s.ScopeAt(use.Start+1)) != f.Scope {
			continue
		}
		if declared[name]++; count > 0 || name == "eval" || name == "arguments" {
			return false
		}
	}
	return true
}

func (r *rewriting) surround(function int32, calls []Call) error {
	const threw = result + "t"
	head, enters, leaves := "let "+result+","+threw+"=false", "", ""
	for i, call := range calls {
		state := result + strconv.Itoa(i)
		variables := Variables{State: state, Result: result, Threw: threw}
		for _, step := range call.Steps {
			if err := step.addTo(r, function, variables); err != nil {
				return err
			}
		}
		enter, leave := call.Code(variables)
		enter, err := guarded(enter)
		if err != nil {
			return err
		}
		if leave, err = guarded(leave); err != nil {
			return err
		}
		head, enters, leaves = head+","+state, enters+enter, leaves+leave
	}
	f := &r.Functions[function]
	if r.isDerivedConstructor(f) {
		leaves = "try{if(!" + threw + ")" + result + "??=this}catch{}" + leaves
	}
	head += ";try{" + enters
	tail := "}catch(" + result + "e){" + threw + "=true;throw " + result + "=" + result + "e}finally{" + leaves + "}"

	first, end := r.tokenFrom(f.Body), r.tokenFrom(f.End)
	if f.Concise {
		// V8 keeps its stop in the expression only after a comma.
		opening, closing := r.assignment(first, end)
		r.open(f.Body, f.End, layerCall, "{"+head+"return"+opening+"0,")
		r.close(f.End, f.Body, layerCall, closing+tail+"}")
		return nil
	}
	own, start := r.ownStatements(f), f.Body+1
	for _, statement := range own {
		length := statement.End - statement.First
		if r.Tokens[statement.First].Kind != jssyntax.String || length > 2 || length == 2 && r.word(statement.End-1) != ";" || r.gapBefore(statement.First) != start {
			break
		}
		start = r.end(statement) // A directive must stay at the top.
	}
	if last := r.gapBefore(end - 1); last == start {
		r.open(start, f.End, layerCall, ";"+head+r.endings[function]+tail)
	} else {
		r.open(start, f.End, layerCall, ";"+head)
		r.close(last, f.Body, layerCall, ";"+r.endings[function]+result+"=void 0"+tail)
	}
	for _, statement := range own {
		if at := r.afterLabels(statement); r.word(at) == "return" {
			r.noteReturn(statement, at)
		}
	}
	return nil
}

func (s *Script) isDerivedConstructor(f *jssyntax.Function) bool {
	if f.Name != "constructor" || f.Head != f.NameAt || f.Arrow {
		return false
	}
	classes := s.ClassesAround(f.Start)
	return len(classes) > 0 && classes[0].Derived && s.clauseAround(s.tokenFrom(f.Head), 0, 0).opener == s.tokenFrom(classes[0].Start)
}

// noteReturn has a return statement keep its value.
func (r *rewriting) noteReturn(statement jssyntax.Statement, keyword int32) {
	if end := r.valueEnd(statement); end > keyword+1 {
		opening, closing := r.assignment(keyword+1, end)
		r.around(r.Tokens[keyword].End(), r.Tokens[end-1].End(), layerReturn, opening, closing)
		return
	}
	// An async generator would wait for the value of any other return.
	statement.Sole, statement.First = statement.Sole || keyword != statement.First, keyword
	r.before(statement, layerReturn, result+"=void 0;")
}

// valueEnd returns the token after a statement's last, apart from its semicolon.
func (s *Script) valueEnd(statement jssyntax.Statement) int32 {
	if s.word(statement.End-1) == ";" {
		return statement.End - 1
	}
	return statement.End
}

// assignment returns what goes before and after the tokens of an expression, to keep its value as the result.
func (r *rewriting) assignment(first, end int32) (opening, closing string) {
	// A plain assignment would give its name to an anonymous function or class.
	if slices.ContainsFunc(r.Tokens[first:end], func(token jssyntax.Token) bool {
		return token.Kind == jssyntax.Arrow || token.Kind == jssyntax.Keyword && (token.In(r.Text) == "function" || token.In(r.Text) == "class")
	}) {
		return "({0:" + result + "}=[(", ")]," + result + ")"
	}
	return " " + result + "=(", ")"
}
