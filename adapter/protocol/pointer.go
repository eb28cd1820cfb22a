package protocol

// Requests that use the mouse.
var (
	// ClickWith is Click with all its arguments.
	ClickWith = Command[ClickArgs, Clicked]{Name: Click.Name, Effect: Act, Needs: needsPage}
	Hover     = Command[ElementArgs, Hovered]{Name: "hover", Effect: Act, Needs: needsPage}
	Drag      = Command[DragArgs, Dragged]{Name: "drag", Effect: Act, Needs: needsPage}
	// UploadFile needs RunCode, since whoever can read the page can then read the file.
	UploadFile = Command[UploadArgs, Uploaded]{Name: "upload_file", Effect: RunCode, Needs: needsPage}
)

// ClickArgs are the arguments of ClickWith.
type ClickArgs struct {
	ElementArgs
	Button string `json:"button,omitempty" enum:"left,right,middle"`
	// Count is 2 for a double click.
	Count int `json:"count,omitempty" max:"3"`
	// Modifiers are held down meanwhile.
	Modifiers []string `json:"modifiers,omitempty" desc:"Shift, Control, Alt, Meta"`
}

// Hovered is the result of Hover. Its fields are as in Clicked.
type Hovered struct {
	Hovered string  `json:"hovered"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	Count   int     `json:"count,omitempty"`
	Interruption
}

// DragArgs are the arguments of Drag.
type DragArgs struct {
	From Element `json:"from" schema:"brief"`
	To   Element `json:"to" schema:"brief"`
	InTarget
	InSession
}

// Dragged is the result of Drag, with a selector for each element.
type Dragged struct {
	Dragged string `json:"dragged"`
	To      string `json:"to"`
	Interruption
}

// UploadArgs are the arguments of UploadFile.
type UploadArgs struct {
	// Paths start at the session's working folder, unless they are absolute.
	Paths []string `json:"paths" items:"1"`
	ElementArgs
}

// Uploaded is the result of UploadFile.
type Uploaded struct {
	// Uploaded holds the files' names as the page sees them.
	Uploaded []string `json:"uploaded"`
	Into     string   `json:"into"`
	Interruption
}
