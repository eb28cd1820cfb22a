package runcontrol

import "stepgate/adapter/internal/backend"

// Stop is what is known about one halt. It is ignored if the thread has left that halt.
type Stop struct {
	Halt    int
	Reasons backend.Reasons
	// Stack tells the frames' functions apart by where they are defined, innermost first.
	Stack []backend.Location
	// URL and Line are the top frame's.
	URL  string
	Line int
	// Internal says that the top frame is in one of the runtime's own scripts, and Returning that it is about to return.
	Internal, Returning bool
	// Signal marks a halt in a watched object's setter, whose frames Stack leaves out.
	Signal bool
	// Added counts the frames from the top down to the outermost that is in code which we have compiled into a script, or is 0.
	Added int

	// AtBreakpoint says that the runtime names any breakpoint as hit, and AtMarker that one of them is a marker.
	AtBreakpoint, AtMarker bool
	// Hook is set if one of them is in a module loader.
	Hook *Hook
	// Hit and Write say that a client's breakpoint, or a watch of its, wants a pause here.
	Hit, Write bool

	// OwnThrows says that we have ever asked for halts at throws. Such a halt may still be under way when that ends.
	OwnThrows bool
	// ShowsStart says that clients want the halt of a program that was told to stop at its start.
	ShowsStart bool
	// EntryAhead says that such a halt comes before the pause that a launch asked for, whose script will not be held.
	EntryAhead bool

	// The rest takes work to find out, and is asked for only where it decides.
	Answers map[Question]Answer
	// Place answers WherePlace.
	Place *Place
}

// Hook is a breakpoint in a module loader, between compiling a module and running it.
type Hook struct {
	// Early is set for one in a function that leads to that place, which is then reached by steps.
	Early bool
	URL   string
	Line  int
}

// Question is a fact about a halt that takes work to find out.
type Question int

// The questions.
const (
	// AtDebuggerStatement is about the top frame.
	AtDebuggerStatement Question = iota + 1
	// ThrowWanted asks whether any client's exception filter takes the throw.
	ThrowWanted
	// HoldsEntry asks whether the script that is held is the one to pause in first, and
	// LoaderHoldsEntry the same of the module that a loader has just compiled.
	HoldsEntry
	LoaderHoldsEntry
	// HasOwnCaller asks whether any frame below the top one is in code that is not skipped.
	HasOwnCaller
	// WherePlace asks for Stop.Place.
	WherePlace
)

// Answer is the answer to a Question.
type Answer int

// The answers. Unsure is for what the runtime cannot say.
const (
	No Answer = iota + 1
	Yes
	Unsure
)

// Place compares the top frame's original place with the one where the client's step began.
type Place struct {
	// Skipped says that steps pass over it, and Helper that it is a compiler's own code, which has no original.
	Skipped, Helper      bool
	SameSource, SameLine bool
}

func (d *decision) ask(question Question) {
	if d.question == nil {
		d.question = &Ask{question}
	}
}

func (d *decision) answer(question Question) Answer {
	answer, known := d.stop.Answers[question]
	if !known {
		d.ask(question)
	}
	return answer
}

func (d *decision) is(question Question) bool { return d.answer(question) == Yes }

func (d *decision) place() Place {
	if d.stop.Place == nil {
		d.ask(WherePlace)
		return Place{}
	}
	return *d.stop.Place
}

// endsStep reports whether the halt may be the end of one of the runtime's steps. Node 20
// gives that no reason of its own, and later ones give it also to a breakpoint on the way.
func (s *Stop) endsStep() bool {
	return s.Reasons.Has(backend.Stepped|backend.Other) && !s.AtBreakpoint
}
