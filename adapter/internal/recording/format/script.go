package format

// None is the index of a function, variable or site that does not exist.
const None = -1

// Script describes what one rewritten text reports. Its indexes refer to its own lists.
type Script struct {
	// First is the number of Sites[0] in events. The others follow it.
	First     int32      `json:"first"`
	Files     []File     `json:"files"`
	Functions []Function `json:"functions"`
	Variables []Variable `json:"variables"`
	Sites     []Site     `json:"sites"`
}

// File is a source as its author wrote it.
type File struct {
	// Path has forward slashes, and is relative to the working folder if it lies inside.
	Path string `json:"path"`
	Text string `json:"text,omitempty"`
	// Test is set for tests and their helpers.
	Test bool `json:"test,omitempty"`
}

// Function is a function, or a script's top level. Its lines count from 1.
type Function struct {
	// Name is the author's, as Class.method for a method, and empty for a callback.
	Name    string `json:"name,omitempty"`
	File    int32  `json:"file,omitempty"`
	Line    int32  `json:"line"`
	EndLine int32  `json:"end"`
	// Outer is the function around it, or None for the top level.
	Outer int32 `json:"outer"`
	// Part is set for one that a compiler made of its Outer's statements, as when it lowers async.
	Part  bool `json:"part,omitempty"`
	Async bool `json:"async,omitempty"`
	Arrow bool `json:"arrow,omitempty"`
	// Params are variables, in the order of an Enter event's values.
	Params []int32 `json:"params,omitempty"`
}

// Variable is a declared name.
type Variable struct {
	Name string `json:"name"`
	// Function is the one whose calls each have their own.
	Function int32 `json:"function,omitempty"`
	// From and To bound its scope, in the offsets of Site.At.
	From int32 `json:"from,omitempty"`
	To   int32 `json:"to"`
	// Argument counts from 1, for a parameter. Path leads to it from that argument, if it is destructured.
	Argument int      `json:"argument,omitempty"`
	Path     []string `json:"path,omitempty"`
	// Hidden is set for a compiler's own.
	Hidden bool `json:"hidden,omitempty"`
	// Repeated is set where each turn of a loop has its own. A closure reports its copy with a Captured site.
	Repeated bool `json:"repeated,omitempty"`
	// Reassigned is set if it can change after its declaration.
	Reassigned bool `json:"reassigned,omitempty"`
	// Unfollowed is set if code that reports nothing assigns it, as a field's initializer may.
	Unfollowed bool `json:"unfollowed,omitempty"`
}

// SiteKind says what happens at a site. Its comment lists the values of the site's events.
type SiteKind uint8

// The kinds of site.
const (
	Step     SiteKind = iota // none: a statement is about to run
	Again                    // none: a loop's test or update is about to call something
	Enter                    // the ids of the call, its caller and the call that made the function; this; the parameters
	Return                   // the value
	Throw                    // the value
	Assign                   // the variable's new value
	Captured                 // a Repeated variable's value, as a closure starts
	Caught                   // the value of a catch clause's variable
	Item                     // the value of a for-of or for-in variable
	Write                    // the value, the object, and the key unless the site has it
	Delete                   // as Write
	Read                     // as Write; the object is missing where it cannot be had
	Call                     // the result, and then the objects among the receiver and the arguments
	Made                     // the object of a literal
	Awaited                  // the result of an await or a yield
	Yielded                  // the value that a generator gives
	Computed                 // any other value
)

// Test says what a branch looks at.
type Test uint8

// The tests of a branch.
const (
	NoBranch Test = iota
	Truthy
	Nullish
	Cases
)

// Site is a place in the code that reports.
type Site struct {
	Kind     SiteKind `json:"k,omitempty"`
	Function int32    `json:"f,omitempty"`
	File     int32    `json:"file,omitempty"`
	Line     int32    `json:"l"`
	// At is an offset in the generated text, which places the site in scopes.
	At int32 `json:"at"`
	// Statement is the Step, Again or Enter site that comes before it in every run.
	Statement int32 `json:"s,omitempty"`
	// Name is a short form of the expression, in the author's names.
	Name string `json:"n,omitempty"`
	// Variable is the one that is assigned, and Key the member's name unless that is computed or, for a Call, the callee's.
	Variable int32  `json:"v,omitempty"`
	Key      string `json:"key,omitempty"`
	// From lists what the value is made of. With Copy, it is one of them unchanged.
	From   []Operand `json:"from,omitempty"`
	Copy   bool      `json:"copy,omitempty"`
	Branch Test      `json:"b,omitempty"`
	// Updates is set for a Write that also reads the member, as += does.
	Updates bool `json:"updates,omitempty"`
	// Silent is set for a Call that has no events, since its text is part of an error message of the engine's.
	Silent bool `json:"silent,omitempty"`
	// Mutates is set for a call of a method that changes arrays, Maps or Sets, and Effect for console output and requests.
	Mutates bool `json:"mutates,omitempty"`
	Effect  bool `json:"effect,omitempty"`
	// Hands lists the named functions that a call is given.
	Hands []int32 `json:"hands,omitempty"`
}

// OperandKind says where an operand's value is found.
type OperandKind uint8

// The kinds of operand.
const (
	OfSite OperandKind = iota
	OfVariable
	OfThis
	// OfConstant is a literal, whose text is the operand's Name.
	OfConstant
)

// The roles of an operand that are no key of a literal. An argument's role is its index.
const (
	Receiver = "."
	Key      = "[]"
	Spread   = "..."
)

// Operand is one input of a site.
type Operand struct {
	Kind  OperandKind `json:"k,omitempty"`
	Index int32       `json:"i,omitempty"`
	// Path leads on from that value, through members.
	Path []string `json:"p,omitempty"`
	Role string   `json:"r,omitempty"`
	Name string   `json:"n,omitempty"`
}

// Valid reports whether every index of the script is within its list, and leads to no cycle.
func (s *Script) Valid() bool {
	for i, f := range s.Functions {
		if !within(s.Files, f.File) || f.Outer < None || int(f.Outer) >= i || f.Part && f.Outer == None || !within(s.Variables, f.Params...) {
			return false
		}
	}
	for _, v := range s.Variables {
		if !within(s.Functions, v.Function) {
			return false
		}
	}
	for i, site := range s.Sites {
		if !within(s.Files, site.File) || !within(s.Functions, site.Function) || !within(s.Functions, site.Hands...) || !within(s.Sites, site.Statement) ||
			site.Kind.Assigns() && !within(s.Variables, site.Variable) {
			return false
		}
		for _, o := range site.From {
			if o.Kind == OfSite && !within(s.Sites[:i], o.Index) || o.Kind == OfVariable && !within(s.Variables, o.Index) {
				return false
			}
		}
	}
	return true
}

func within[T any](list []T, indexes ...int32) bool {
	for _, i := range indexes {
		if i < 0 || int(i) >= len(list) {
			return false
		}
	}
	return true
}

// Assigns reports whether a site of this kind gives its Variable a value.
func (k SiteKind) Assigns() bool { return k >= Assign && k <= Item }

// Changes reports whether the site's events change the object that is their second value.
func (s *Site) Changes() bool { return s.Kind == Write || s.Kind == Delete || s.Mutates }
