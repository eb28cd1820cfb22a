package playback

import (
	"stepgate/adapter/internal/recording"
	"stepgate/adapter/protocol"
)

// maxFrames bounds a stack.
const maxFrames = 1000

// Frame is one line of a stack. Without a File it is a label, such as "await" between a call and its async caller.
type Frame struct {
	ID   int
	Name string
	File *recording.File
	// Line counts from 1.
	Line int
}

// Stack returns a thread's frames, innermost first. An async caller has its values as they were when it made the call.
func (p *Player) Stack(threadID int) ([]Frame, error) {
	thread, err := p.thread(threadID)
	if err != nil {
		return nil, err
	}
	if frames, known := p.stacks[thread]; known {
		return frames, nil
	}
	r, top := p.Recording, p.placeIn(thread)
	var frames []Frame
	label := func(name string) { frames = append(frames, Frame{ID: p.add(handle{}), Name: name}) }
	line := int32(0)
	for m, thrown := top.Moment, top.exception; m.Site != nil && m.Call != 0; thrown = nil {
		if len(frames) >= maxFrames {
			label("(more frames)")
			break
		}
		if line == 0 {
			line = m.Site.Line
		}
		frames = append(frames, Frame{p.add(handle{frame: m, thrown: thrown}), m.Site.Function.Label(), m.Site.File, int(line)})
		call, seenAt := r.Whole(m.Call), m.At
		m, line = r.CalledFrom(call), 0
		switch {
		case m.Site == nil:
		case r.Call(call).Later:
			if m, line = p.scheduling(call); m.Site != nil {
				label("callback")
			}
		case p.resumed(call, seenAt):
			label("await")
		default:
			m.At = seenAt
		}
	}
	p.stacks[thread] = frames
	return frames, nil
}

// resumed reports whether a whole call had come back from an await or a yield before a time.
func (p *Player) resumed(call recording.CallID, before recording.Time) bool {
	r := p.Recording
	return p.search(p.functionOf(call).resumptions, r.Call(call).Enter, before, false, func(e *recording.Event) bool { return r.Whole(e.Call) == call }).found()
}

// scheduling returns where the parent of a Later call passed the function on. Failing that, it is where the
// parent made the function, and line is the function's own.
func (p *Player) scheduling(id recording.CallID) (m recording.Moment, line int32) {
	r := p.Recording
	if m = r.HandedOver(id); m.Site != nil {
		return m, 0
	}
	call, made := r.Call(id), r.FunctionOf(id)
	// The statements are in the order of the text, so this is the one that holds the function.
	var holder []*recording.Site
	for _, site := range p.functionOf(call.Parent).statements {
		if site.Function == made.Outer && site.At <= made.Enter.At {
			holder = []*recording.Site{site}
		}
	}
	at := p.search(holder, r.Call(call.Parent).Enter, call.Enter, true, func(e *recording.Event) bool { return e.Call == call.Parent })
	if at.found() {
		return at.Moment, made.Line
	}
	return r.CalledFrom(id), made.Line
}

// frame returns the moment of a frame, or for 0 that of the stop.
func (p *Player) frame(id int) (recording.Moment, error) {
	if id == 0 {
		return p.now.Moment, nil
	}
	h, err := p.handle(id)
	if err == nil && h.frame.Site == nil {
		err = protocol.Errorf(protocol.CodeNotFound, "%d is not the frame of a call; choose another line of the stack", id)
	}
	return h.frame, err
}
