package describe

import (
	"strconv"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
)

// BreakpointID returns the id by which tools name a breakpoint.
func BreakpointID(b *engine.Breakpoint) string { return "bp_" + strconv.Itoa(b.ID) }

const objectIDPrefix = "obj_"

// ObjectID returns a handle that ends with pause, if that is set, or "" for no object.
func ObjectID(s *session.Session, t *engine.Target, pause *engine.Pause, object *values.Ref) string {
	if object == nil {
		return ""
	}
	return objectIDPrefix + strconv.Itoa(s.Handles.Add(handles.Referent{Target: t, Pause: pause, Object: object}))
}

// Object returns what an id from ObjectID stands for.
func Object(s *session.Session, id string) (handles.Referent, error) {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, objectIDPrefix))
	to, err := s.Handles.Get(number)
	if err == nil && to.Object == nil {
		err = handles.ErrUnknown
	}
	return to, err
}
