package protocol

import "stepgate/adapter/protocol/locator"

// Requests that find and use elements. They search a target's main document
// with its open shadow roots, and if nothing matches there, the iframes that
// share its process. Other iframes are targets of their own.
var (
	QuerySelector  = Command[QueryArgs, Queried]{Name: "query_selector", Effect: Observe, Needs: needsPage}
	GetElementHTML = Command[ElementHTMLArgs, ElementHTML]{Name: "get_element_html", Effect: Observe, Needs: needsPage}
	Locate         = Command[LocateArgs, Located]{Name: "locate", Effect: Observe, Needs: needsPage}
	WaitFor        = Command[WaitForArgs, Waited]{Name: "wait_for", Effect: Observe, Needs: needsPage}
	SuggestLocator = Command[SuggestArgs, Suggestions]{Name: "suggest_locator", Effect: Observe, Needs: needsPage}
	Click          = Command[ElementArgs, Clicked]{Name: "click", Effect: Act, Needs: needsPage}
	TypeText       = Command[TypeTextArgs, Typed]{Name: "type_text", Effect: Act, Needs: needsPage}
)

// Element names the element to act on: the one with Ref, else the first
// visible match of the locator, else its first match.
type Element struct {
	// Ref comes from PageSnapshot, and holds until the element's document goes.
	Ref string `json:"ref,omitempty"`
	locator.Spec
}

// ElementArgs are the arguments of a request that needs nothing but an element.
type ElementArgs struct {
	Element
	InTarget
	InSession
}

// QueryArgs are the arguments of QuerySelector.
type QueryArgs struct {
	Selector string `json:"selector"`
	InTarget
	InSession
}

// Queried is the result of QuerySelector.
type Queried struct {
	Found bool `json:"found"`
	*Node
}

// Node describes an element.
type Node struct {
	// NodeID holds until the element's document goes.
	NodeID        int               `json:"node_id"`
	Tag           string            `json:"tag"`
	Attrs         map[string]string `json:"attrs"`
	TextPreview   string            `json:"text_preview"`
	BackendNodeID int               `json:"backend_node_id"`
}

// NodeChoice names an element by its id or, without one, by CSS.
type NodeChoice struct {
	NodeID   int    `json:"node_id,omitempty"`
	Selector string `json:"selector,omitempty"`
}

// ElementHTMLArgs are the arguments of GetElementHTML.
type ElementHTMLArgs struct {
	NodeChoice
	Outer *bool `json:"outer,omitempty"`
	// Offset is a number of characters to skip.
	Offset int `json:"offset,omitempty" min:"0"`
	InTarget
	InSession
}

// ElementHTML is the result of GetElementHTML.
type ElementHTML struct {
	NodeID int    `json:"node_id"`
	HTML   string `json:"html"`
	Note   string `json:"note,omitempty"`
}

// LocateArgs are the arguments of Locate.
type LocateArgs struct {
	locator.Spec
	IncludeHidden bool `json:"include_hidden,omitempty"`
	Limit         int  `json:"limit,omitempty" max:"100"`
	Offset        int  `json:"offset,omitempty" min:"0"`
	InTarget
	InSession
}

// Located is the result of Locate. Count includes hidden elements.
type Located struct {
	OK           bool    `json:"ok"`
	Found        bool    `json:"found"`
	Count        int     `json:"count"`
	VisibleCount int     `json:"visible_count"`
	Matches      []Match `json:"matches"`
	Note         string  `json:"note,omitempty"`
}

// Match describes an element that a locator found.
type Match struct {
	Selector string `json:"selector"`
	Tag      string `json:"tag"`
	Role     string `json:"role,omitempty"`
	Name     string `json:"name,omitempty"`
	Text     string `json:"text,omitempty"`
	Visible  bool   `json:"visible"`
	Disabled *bool  `json:"disabled,omitempty"`
	Value    string `json:"value,omitempty"`
	Checked  *bool  `json:"checked,omitempty"`
	BBox     Box    `json:"bbox"`
	// Component is set by Locate, where the page's framework keeps it.
	Component *Component `json:"component,omitempty"`
}

// Component is the part of a React, Vue or Svelte application that rendered an element.
type Component struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	// Line is the element's own where the framework keeps that, and else the start of the code that renders it.
	Line int `json:"line,omitempty"`
}

// Box is a rectangle in CSS pixels, from the corner of its document's viewport.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// WaitForArgs are the arguments of WaitFor.
type WaitForArgs struct {
	locator.Spec
	State      string `json:"state,omitempty" enum:"visible,hidden,attached,detached"`
	TimeoutMS  int    `json:"timeout_ms,omitempty"`
	IntervalMS int    `json:"interval_ms,omitempty"`
	InTarget
	InSession
}

// Waited is the result of WaitFor.
type Waited struct {
	State     string       `json:"state"`
	ElapsedMS int64        `json:"elapsed_ms"`
	Locator   locator.Spec `json:"locator"`
	Result    Located      `json:"result"`
}

// SuggestArgs are the arguments of SuggestLocator.
type SuggestArgs struct {
	NodeChoice
	InTarget
	InSession
}

// Suggestions is the result of SuggestLocator.
type Suggestions struct {
	Candidates []Suggestion `json:"candidates"`
	// Recommended is an index into Candidates.
	Recommended *int `json:"recommended"`
}

// Suggestion is a locator and how well it finds one element.
type Suggestion struct {
	Locator     locator.Spec `json:"locator"`
	MatchCount  int          `json:"match_count"`
	Unambiguous bool         `json:"unambiguous"`
	// ResolvesToTarget is set when an action with this locator would reach the element.
	ResolvesToTarget bool `json:"resolves_to_target"`
}

// Clicked is the result of Click.
type Clicked struct {
	// Clicked is the selector that was given, or else one that names the element.
	Clicked string  `json:"clicked"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	// Count is set where several elements matched.
	Count int `json:"count,omitempty"`
	Interruption
}

// TypeTextArgs are the arguments of TypeText.
type TypeTextArgs struct {
	// Text is what to type. It hides the locator's field, for which Name stands in.
	Text       string `json:"text"`
	ClearFirst bool   `json:"clear_first,omitempty"`
	ElementArgs
}

// Typed is the result of TypeText.
type Typed struct {
	// Typed is the text's length in UTF-16 code units.
	Typed int    `json:"typed"`
	Into  string `json:"into"`
	Interruption
}
