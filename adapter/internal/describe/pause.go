// Package describe turns what the engine holds, such as a pause, a throw or a
// logpoint's hit, into the types and texts that clients are sent.
package describe

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// A pause's frames and locals each get this many bytes of its answer.
	pauseFrameBytes  = 4000
	pauseLocalsBytes = 4000
	// contextLines is how many lines of source are shown on either side of a pause.
	contextLines = 2
	// maxSourceLineChars bounds each of them, for minified code.
	maxSourceLineChars = 200
	maxStackTextChars  = 2000
)

// Pause sums up a pause of s for one client. It leaves out what cannot be read any more, since the program may be resumed meanwhile.
func Pause(ctx context.Context, s *session.Session, viewer *session.Client, pause *engine.Pause) *protocol.Pause {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	top, realm := pause.Frames[0], pause.Target.Realm
	result := &protocol.Pause{
		Reason: pause.Reason, Data: pause.Data, PauseID: pause.ID, SessionID: pause.Target.ID(),
		HitBreakpointIDs: []string{}, Source: sourceAround(top.Location(ctx)), Locals: map[string]string{},
	}
	var notes []string
	for _, b := range pause.Hits {
		if b.Owner == viewer {
			result.HitBreakpointIDs = append(result.HitBreakpointIDs, BreakpointID(b))
		}
	}
	if len(pause.Hits) > 0 && len(result.HitBreakpointIDs) == 0 {
		notes = append(notes, "stopped at another client's breakpoint")
	}
	for _, watched := range pause.Watched {
		notes = append(notes, "stopped at a data breakpoint: "+watched.Text)
	}
	result.CallStack = ownFrames(ctx, pause)
	result.HiddenFrames = len(pause.Frames) - len(result.CallStack)

	if locals, err := top.Locals(ctx); err == nil {
		budget := pauseLocalsBytes
		for _, local := range locals.Items {
			if budget -= len(strconv.Quote(local.Name+local.Preview)) + 4; budget >= 0 && !(s.Traits.HasCommonJS && isModuleWrapperArgument(top, local)) {
				result.Locals[local.Name] = local.Preview
			} else if budget < 0 {
				result.OmittedLocals++
			}
		}
		if result.OmittedLocals += locals.Total - len(locals.Items); result.OmittedLocals > 0 {
			notes = append(notes, "get_scope has the other locals")
		}
	}
	if pause.Returned != nil {
		if value, err := realm.Describe(ctx, top.Where(), pause.Returned); err == nil {
			result.ReturnValue = value.Preview
		}
	}
	if pause.Exception != nil {
		result.Exception = Exception(ctx, s, pause)
	}
	result.Note = strings.Join(notes, "; ")
	return result
}

// isModuleWrapperArgument picks out what Node passes to every CommonJS module, which tells nothing of the program.
func isModuleWrapperArgument(frame *engine.Frame, local values.Property) bool {
	switch local.Name {
	case "require", "module", "__filename", "__dirname":
		return frame.AtTopLevel()
	}
	return false
}

// ownFrames returns the top frame and as many of the project's own as fit.
func ownFrames(ctx context.Context, pause *engine.Pause) []protocol.PausedFrame {
	var frames []protocol.PausedFrame
	for _, frame := range pause.Frames {
		if frame.Index > 0 && !frame.Location(ctx).Own() {
			continue
		}
		described := protocol.PausedFrame{Frame: Frame(ctx, frame), JSColumn: frame.At.Column}
		if this := frame.This(ctx); this != nil {
			described.This = &protocol.Brief{Type: cmp.Or(this.Subtype, this.Type), Preview: values.Preview(this)}
			if frame.Index == 0 && this.ClassName != "Window" && this.ClassName != "global" {
				if value, err := pause.Target.Realm.Describe(ctx, frame.Where(), this); err == nil {
					described.This.Preview = value.Preview
				}
			}
		}
		frames = append(frames, described)
		if journal.Fit(frames, pauseFrameBytes) < len(frames) {
			return frames[:len(frames)-1]
		}
	}
	return frames
}

// Frame returns a frame without its values.
func Frame(ctx context.Context, frame *engine.Frame) protocol.Frame {
	described := protocol.Frame{
		Index: frame.Index, FrameID: fmt.Sprintf("%d.%d", frame.Pause.ID, frame.Index), SessionID: frame.Pause.Target.ID(),
		FunctionName: frame.Name(ctx), Location: frame.Location(ctx).Protocol(),
		JSURL: ShortURL(frame.Script.URL), JSLine: frame.At.Line + 1, ScopeTypes: []string{}, Async: frame.Async(),
	}
	for _, scope := range frame.Scopes() {
		described.ScopeTypes = append(described.ScopeTypes, scope.Type)
	}
	return described
}

// ShortURL cuts a data: URL, which holds a whole script or map.
func ShortURL(url string) string {
	if strings.HasPrefix(url, "data:") {
		return values.Truncate(url, 40)
	}
	return values.Truncate(url, 1000)
}

func sourceAround(location scripts.Location) string {
	lines := location.Source.Lines()
	if lines == nil {
		return ""
	}
	var shown []string
	for line := max(location.Position.Line-contextLines, 0); line <= min(location.Position.Line+contextLines, lines.LineCount()-1); line++ {
		marker := " "
		if line == location.Position.Line {
			marker = ">"
		}
		shown = append(shown, fmt.Sprintf("%s %d | %s", marker, line+1, values.Truncate(lines.Line(line), maxSourceLineChars)))
	}
	return strings.Join(shown, "\n")
}

// Exception returns what a pause at a throw is about.
func Exception(ctx context.Context, s *session.Session, pause *engine.Pause) *protocol.Exception {
	exception := &protocol.Exception{Type: cmp.Or(pause.Exception.ClassName, pause.Exception.Type), Uncaught: pause.Uncaught}
	thrown, err := pause.Target.Realm.DescribeThrown(ctx, pause.Frames[0].Where(), pause.Exception)
	if err != nil {
		exception.Message = values.Preview(pause.Exception)
		return exception
	}
	exception.Message, exception.Details = thrown.Message, thrown.Details
	exception.Stack = values.Truncate(pause.Target.Scripts.MapStack(ctx, thrown.Stack), maxStackTextChars)
	exception.ObjectID = ObjectID(s, pause.Target, pause, thrown.Ref)
	return exception
}
