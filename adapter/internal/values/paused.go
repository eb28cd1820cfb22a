package values

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"stepgate/logpoints"
)

// In a frame, V8 forgets what a script declares as soon as it ends, and refuses await.

func parseScript(script string) (*js.AST, error) {
	if statements, expression, split := logpoints.SplitResult(script); split {
		script = statements + expression
	}
	return js.Parse(parse.NewInputString(script), js.Options{})
}

// declarations returns the names that a script declares at its top level, if it runs in a frame.
func (c call) declarations(e Evaluation) (names []string) {
	if c.frameID == "" || e.Global || e.NoSideEffects || !mentions(e.Expression, "let", "const", "var", "function", "class") {
		return nil
	}
	tree, err := parseScript(e.Expression)
	if err != nil {
		return nil
	}
	for _, variable := range tree.Declared {
		names = append(names, string(variable.Data))
	}
	return names
}

// keeping returns statements that hand a script's variables to the helper. They leave the script's result alone.
func (c call) keeping(names []string) string {
	var code strings.Builder
	for i, name := range names {
		c.noteHolding()
		fmt.Fprintf(&code, "\n;let %[1]sk%[2]d=%[1]s.declare(%[3]s,%[5]s,()=>%[4]s,%[1]sv=>%[4]s=%[1]sv);", c.global, i, Literal(c.frameID), name, Literal(name))
	}
	return code.String()
}

// remember notes that the helper keeps those names for later scripts in this frame.
func (c call) remember(names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range names {
		if c.during == c.pause && !slices.Contains(c.declared[c.frameID], name) {
			c.declared[c.frameID] = append(c.declared[c.frameID], name)
		}
	}
}

// earlier returns the names in a script that were declared earlier in this frame. It errs toward more.
func (c call) earlier(script string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.declared[c.frameID]), func(name string) bool { return !strings.Contains(script, name) })
}

// amongDeclared has code see the earlier declarations that its script names.
func (c call) amongDeclared(code, script string) string {
	names := c.earlier(script)
	scope := fmt.Sprintf("%s.declaredIn(%s)", c.global, Literal(c.frameID))
	if len(names) == 0 {
		return code
	}
	if !c.Strict && !namesPrivate(script) {
		return "with(" + scope + "){" + code + "\n}"
	}
	// A block would put private names out of reach, and strict code has no with. So these are copies, which cannot be assigned to.
	if tree, err := parseScript(script); err == nil {
		names = slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(tree.Undeclared, func(used *js.Var) bool { return string(used.Data) == name })
		})
	}
	return "const{" + strings.Join(names, ",") + "}=" + scope + ";" + code
}

// asSteps turns a script that awaits into a generator, which yields where the
// script awaits. The helper resumes it with each promise's result. ok is false if the script does not await.
func (c call) asSteps(script string, declares []string) (generator string, ok bool, err error) {
	if !mentions(script, "await") {
		return "", false, nil
	}
	tree, err := parseScript(script)
	if err != nil {
		return "", false, nil //nolint:nilerr // V8 words the syntax error.
	}
	awaits := awaitRewriter{assignable: c.earlier(script)}
	if js.Walk(&awaits, tree); !awaits.found {
		return "", false, nil
	}
	if awaits.obstacle != nil {
		return "", true, awaits.obstacle
	}
	var body strings.Builder
	keeping := c.keeping(declares)
	for i, statement := range tree.List {
		if i == len(tree.List)-1 {
			var gives bool
			if statement, gives = returning(statement); gives {
				body.WriteString(keeping)
				keeping = ""
			}
		}
		statement.JS(&body)
		body.WriteString(";\n")
	}
	receiver := "call(this)"
	if mentions(script, "arguments") {
		receiver = `apply(this,typeof arguments=="object"?arguments:[])`
	}
	return "(function*(){" + strings.ReplaceAll(body.String()+keeping, "await "+yieldMark, "(yield ") + "})." + receiver, true, nil
}

// returning makes a script's last statement return what would be the script's result, and says whether it may have one.
func returning(statement js.IStmt) (js.IStmt, bool) {
	switch s := statement.(type) {
	case *js.ExprStmt:
		return &js.ReturnStmt{Value: s.Value}, true
	case *js.BlockStmt:
		if s != nil && len(s.List) > 0 {
			s.List[len(s.List)-1], _ = returning(s.List[len(s.List)-1])
		}
	case *js.IfStmt:
		s.Body, _ = returning(s.Body)
		s.Else, _ = returning(s.Else)
	case *js.TryStmt:
		returning(s.Body)
		returning(s.Catch)
	default:
		return statement, false
	}
	return statement, true
}

// yieldMark follows each await that is to become a yield. The syntax tree has no way to replace a node.
const yieldMark = "__stepgateYield("

// awaitRewriter marks each await outside a function.
type awaitRewriter struct {
	// assignable are the variables outside the script that it may assign to.
	assignable []string
	found      bool
	obstacle   error
}

var (
	errAwaitLoop = errors.New("for await cannot run during a pause, since no promise settles then: resume first")
	// V8 writes a frame's variables back only at the end of the evaluation that began the generator.
	errAwaitAssigns = errors.New("during a pause, code that awaits cannot assign to the frame's variables: evaluate `const result = await …` first, and then assign result")
)

func (r *awaitRewriter) Enter(node js.INode) js.IVisitor {
	switch n := node.(type) {
	case *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl:
		return nil
	case *js.ForOfStmt:
		if n.Await {
			r.found, r.obstacle = true, errAwaitLoop
		}
	case *js.BinaryExpr:
		if text := n.Op.String(); strings.HasSuffix(text, "=") && !slices.Contains([]string{"==", "===", "!=", "!==", "<=", ">="}, text) {
			r.assigns(n.X)
		}
	case *js.UnaryExpr:
		if slices.Contains([]js.TokenType{js.PreIncrToken, js.PreDecrToken, js.PostIncrToken, js.PostDecrToken}, n.Op) {
			r.assigns(n.X)
		}
	}
	return r
}

func (r *awaitRewriter) assigns(target js.IExpr) {
	switch variable := target.(type) {
	case *js.DotExpr, *js.IndexExpr:
		return
	case *js.Var:
		for variable.Link != nil {
			variable = variable.Link
		}
		if variable.Decl != js.NoDecl || slices.Contains(r.assignable, string(variable.Data)) {
			return
		}
	}
	r.obstacle = errAwaitAssigns
}

func (r *awaitRewriter) Exit(node js.INode) {
	if n, ok := node.(*js.UnaryExpr); ok && n.Op == js.AwaitToken {
		var operand strings.Builder
		n.X.JS(&operand)
		r.found, n.X = true, &js.LiteralExpr{TokenType: js.IdentifierToken, Data: []byte(yieldMark + operand.String() + ")")}
	}
}
