package waiting

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/taps"
)

const (
	// answerPatience is how long a thread gets to answer at all, and to run its microtasks. lookPatience bounds the whole look.
	answerPatience, lookPatience = 4 * time.Second, 20 * time.Second
	microtaskPoll                = 10 * time.Millisecond
	// maxHeapBytes bounds a heap that is searched. Each search stops the thread for a full collection.
	maxHeapBytes = 512 << 20
	// maxContexts is how many of a thread's newest contexts are searched for promises. A test runner makes one for each file.
	maxContexts = 4
	// These bound what is read in one thread: promises in each context, kinds of handle, and functions to locate.
	maxPromises, maxHandles, maxCallbacks = 50_000, 200, 100
)

var errSilent = errors.New("it does not answer. It is in a blocking call such as execSync, or in an endless loop")

// findings is what one thread waits for. The exported fields are those of listHandles in waiting.js.
type findings struct {
	// Thread is the runtime's number of the thread in its process.
	Thread  int
	Handles []handle
	Omitted int
	Awaits  []await

	target *engine.Target
	// callbacks holds the places of the functions that handles name. One without a place has no Script.
	callbacks []scripts.Spot
	// whole says that the thread was watched from its start, and exited that it has ended.
	whole, exited bool
	// gap says what could not be searched, and err why nothing could.
	gap string
	err error
}

type handle struct {
	Type, Detail  string
	Count, Thread int
	Origin        []taps.Frame
	Callbacks     []int
}

type await struct {
	taps.Frame
	// Count is 0 where it is unknown. Depth is the length of the longest chain of functions that wait for this one, if known.
	Count, Depth int
}

// look takes a nil track for a thread that was not watched.
func (f *findings) look(ctx context.Context, k *track) error {
	ctx, cancel := context.WithTimeout(ctx, lookPatience)
	defer cancel()
	first, cancelFirst := context.WithTimeout(ctx, answerPatience)
	defer cancelFirst()
	l := looker{target: f.target, group: "stepgate-waiting-" + rand.Text()}
	defer f.target.Backend.ReleaseGroup(l.group)
	var heapBytes float64
	size, err := l.call(first, 0, "heapBytes")
	if errors.Is(err, context.DeadlineExceeded) {
		return errSilent
	} else if err != nil {
		return err
	}
	if l.searches = json.Unmarshal(size.Value, &heapBytes) == nil && heapBytes <= maxHeapBytes; !l.searches {
		f.gap = fmt.Sprintf("its heap is over %d MB, and was not searched for timers, workers and earlier awaits", maxHeapBytes>>20)
	}
	key := ""
	if k != nil {
		key, f.whole = k.tap.Key, k.whole && k.tap.Opened(ctx) == nil
	}
	if err := l.listHandles(ctx, key, f); err != nil || !l.searches {
		return err
	}
	if gap := l.searchAwaits(ctx, f); !f.whole {
		f.gap = gap
	}
	return nil
}

// looker makes the calls of one look at one thread.
type looker struct {
	target *engine.Target
	group  string
	// searches says that the heap may be searched.
	searches bool
}

func (l looker) call(ctx context.Context, contextID int, function string) (backend.Value, error) {
	evaluation := taps.Waiting.Call(function)
	evaluation.Group, evaluation.Context = l.group, contextID
	return taps.Value(ctx, l.target.Backend.Evaluate(evaluation))
}

// instances returns an array of the objects that inherit from what a function gives, or undefined.
func (l looker) instances(ctx context.Context, contextID int, prototypeFunction string) *backend.Value {
	if l.searches {
		if prototype, err := l.call(ctx, contextID, prototypeFunction); err == nil && prototype.ObjectID != "" {
			if found, err := l.target.Backend.Instances(ctx, prototype.ObjectID, l.group); err == nil {
				return found
			}
		}
	}
	return &backend.Value{Type: "undefined"}
}

// member returns nil for a property that is not there.
func (l looker) member(ctx context.Context, object backend.Value, name string) (*backend.Value, error) {
	members, err := l.target.Backend.Members(ctx, object.ObjectID, true)
	if at := slices.IndexFunc(members.Properties, func(m backend.Member) bool { return m.Name == name }); at >= 0 {
		return members.Properties[at].Value, nil
	}
	return nil, err
}

// readReport decodes an object's report, and says whether it has one.
func (l looker) readReport(ctx context.Context, object backend.Value, into any) (bool, error) {
	report, err := l.member(ctx, object, "report")
	if report == nil {
		return false, err
	}
	var text string
	if err := json.Unmarshal(report.Value, &text); err != nil {
		return false, err
	}
	return true, json.Unmarshal([]byte(text), into)
}

func (l looker) listHandles(ctx context.Context, key string, f *findings) error {
	t := l.target
	workers := &backend.Value{Type: "undefined"}
	if slices.ContainsFunc(t.Session.Targets(), func(other *engine.Target) bool { return other.Parent != nil && processOf(other) == processOf(t) }) {
		workers = l.instances(ctx, 0, "workerPrototype")
	}
	timers := l.instances(ctx, 0, "timerPrototype")
	anchor, err := l.call(ctx, 0, "promisePrototype")
	if err != nil {
		return err
	}
	limits := backend.ValueOf(map[string]int{"maxHandles": maxHandles, "maxCallbacks": maxCallbacks})
	listed, err := taps.Value(ctx, t.Backend.CallOn(anchor.ObjectID, taps.Waiting.Function("listHandles"), l.group, backend.ValueOf(t.Session.Global()), backend.ValueOf(key), limits, timers, workers))
	if err != nil {
		return err
	}
	if _, err := l.readReport(ctx, listed, f); err != nil {
		return err
	}
	callbacks, err := l.member(ctx, listed, "callbacks")
	if callbacks == nil {
		return err
	}
	elements, err := t.Backend.Members(ctx, callbacks.ObjectID, false)
	for _, element := range elements.Properties {
		if element.Value != nil && element.Value.Type == "function" {
			f.callbacks = append(f.callbacks, l.spotOf(ctx, element.Value))
		}
	}
	return err
}

// spotOf returns the zero Spot for a function that is native or bound.
func (l looker) spotOf(ctx context.Context, function *backend.Value) scripts.Spot {
	var at struct {
		ScriptID                 string
		LineNumber, ColumnNumber int
	}
	members, err := l.target.Backend.Members(ctx, function.ObjectID, true)
	if err != nil || json.Unmarshal(members.Slot("[[FunctionLocation]]").Value, &at) != nil {
		return scripts.Spot{}
	}
	return l.target.Scripts.Spot(backend.Location{ScriptID: at.ScriptID, At: scripts.Position{Line: at.LineNumber, Column: at.ColumnNumber}})
}

// contexts returns the newest in which the project has scripts.
func (l looker) contexts() (ids []int) {
	for _, script := range slices.Backward(l.target.Session.Project.Scripts(false)) {
		if engine.TargetOf(script) == l.target && script.Context != 0 && !scripts.InDependency(script.URL) && !slices.Contains(ids, script.Context) && len(ids) < maxContexts {
			ids = append(ids, script.Context)
		}
	}
	return ids
}

// searchAwaits adds the awaits that the heap shows, and says what it had to leave out.
func (l looker) searchAwaits(ctx context.Context, f *findings) (gap string) {
	if l.target.Pause() != nil {
		return "it is paused, so its earlier awaits could not be searched"
	}
	for _, id := range l.contexts() {
		promises := l.instances(ctx, id, "promisePrototype")
		if promises.ObjectID == "" {
			continue // The context has gone.
		}
		var found struct {
			Awaits     []await
			Unsearched int
		}
		search, err := taps.Value(ctx, l.target.Backend.CallOn(promises.ObjectID, taps.Waiting.Function("searchAwaits"), l.group, promises, backend.ValueOf(maxPromises)))
		// A call that waited for the microtasks could stay outstanding, and hold up a detach.
		for giveUp, done := time.Now().Add(answerPatience), false; err == nil && !done; {
			if done, err = l.readReport(ctx, search, &found); !done && time.Now().After(giveUp) {
				return "it did not return to its event loop, so its earlier awaits could not be searched. A cpu profile shows what it is doing"
			} else if !done {
				time.Sleep(microtaskPoll)
			}
		}
		if err != nil {
			return "its earlier awaits could not be searched: " + err.Error()
		}
		if f.Awaits = append(f.Awaits, found.Awaits...); found.Unsearched > 0 {
			gap = fmt.Sprintf("%d of its promises were not searched", found.Unsearched)
		}
	}
	return gap
}

func processOf(t *engine.Target) *engine.Target {
	if t.Parent != nil {
		return t.Parent
	}
	return t
}
