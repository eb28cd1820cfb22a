package waiting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/taps"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// maxTextChars bounds a handle's detail and an await's line of source.
	maxTextChars = 100
	// maxGaps bounds the threads whose gaps are named.
	maxGaps = 3

	unwatched = "for what began before this look, the line that made a handle is unknown (callback is a function that it will call), " +
		"and an await is missed if nothing can wake it any more, or if its promise has several waiters. profile with kind waiting and command has all of these"
)

func report(ctx context.Context, threads []*findings, limit int) protocol.Waiting {
	result := protocol.Waiting{Handles: []protocol.Handle{}, Awaits: []protocol.Await{}}
	threads = slices.DeleteFunc(slices.Clone(threads), func(f *findings) bool {
		return errors.Is(f.err, backend.ErrClosed) || f.exited && len(f.Awaits) == 0 || f.target.Parent != nil && !f.exited && !keepsAlive(f, threads)
	})
	var gaps []string
	omitted, whole, abandoned := 0, true, false
	for _, f := range threads {
		name := ""
		if len(threads) > 1 {
			name = threadName(f)
		}
		if f.err != nil {
			f.gap = "nothing could be read, since " + f.err.Error()
		}
		if f.gap != "" && len(gaps) < maxGaps {
			gaps = append(gaps, strings.TrimPrefix(name+": "+f.gap, ": "))
		}
		awaits := f.awaits(ctx, name)
		result.Handles, result.Awaits = append(result.Handles, f.handles(ctx, name)...), append(result.Awaits, awaits...)
		omitted, whole, abandoned = omitted+f.Omitted, whole && f.whole, abandoned || f.exited && len(awaits) > 0
	}
	slices.SortStableFunc(result.Handles, func(a, b protocol.Handle) int { return distance(a) - distance(b) })
	if abandoned {
		gaps = append(gaps, "a thread exited with functions still suspended; Node ends when no handle is left, whatever is awaited")
	}
	if omitted += max(len(result.Handles)-limit, 0) + max(len(result.Awaits)-limit, 0); omitted > 0 {
		gaps = append(gaps, fmt.Sprintf("%d more left out; profile with kind waiting and a higher limit lists them", omitted))
	}
	if !whole {
		gaps = append(gaps, unwatched)
	}
	result.Handles, result.Awaits = result.Handles[:min(len(result.Handles), limit)], result.Awaits[:min(len(result.Awaits), limit)]
	result.Note = strings.Join(gaps, "; ")
	return result
}

// keepsAlive reports whether a worker holds up its process. One that a loader runs in does not.
func keepsAlive(worker *findings, threads []*findings) bool {
	return slices.ContainsFunc(threads, func(other *findings) bool {
		return processOf(other.target) == processOf(worker.target) && slices.ContainsFunc(other.Handles, func(h handle) bool { return h.Thread != 0 && h.Thread == worker.Thread })
	})
}

func threadName(f *findings) string {
	if f.target.Parent != nil && f.Thread != 0 {
		return fmt.Sprint("thread ", f.Thread)
	}
	_, title := f.target.Describe()
	return values.Truncate(cmp.Or(title, f.target.Name), maxTextChars)
}

// distance puts the project's own handles first.
func distance(h protocol.Handle) int {
	return slices.Index([]bool{h.At != "", h.Callback != "", true}, true)
}

func (f *findings) handles(ctx context.Context, thread string) (listed []protocol.Handle) {
	for _, h := range f.Handles {
		one := protocol.Handle{Type: h.Type, Detail: values.Truncate(h.Detail, maxTextChars), Thread: thread}
		if made, ok := taps.Trace(f.target, h.Origin).Caller(ctx, true); ok && made.Own() {
			one.At = made.String()
		}
		if len(h.Origin) > 0 {
			one.Library = packageOf(h.Origin[0].URL)
		}
		for _, index := range h.Callbacks {
			if index < 0 || index >= len(f.callbacks) || f.callbacks[index].Script == nil || one.Callback != "" {
				continue
			}
			if callback := f.callbacks[index].Locate(ctx); callback.Own() {
				one.Callback = callback.String()
			} else {
				one.Library = cmp.Or(one.Library, packageOf(callback.Script.URL))
			}
		}
		// Stacks that differ further out may come to the same line.
		at := slices.IndexFunc(listed, func(other protocol.Handle) bool { other.Count = 0; return other == one })
		if at >= 0 {
			listed[at].Count = max(listed[at].Count, 1) + h.Count
			continue
		}
		if h.Count > 1 {
			one.Count = h.Count
		}
		listed = append(listed, one)
	}
	return listed
}

// packageOf returns the name of the installed package that a script is in, or "".
func packageOf(url string) string {
	if !scripts.InDependency(url) {
		return ""
	}
	path := strings.ReplaceAll(url, `\`, "/")
	name, rest, _ := strings.Cut(path[strings.LastIndex(path, "node_modules/")+len("node_modules/"):], "/")
	if scoped, _, _ := strings.Cut(rest, "/"); strings.HasPrefix(name, "@") {
		return name + "/" + scoped
	}
	return name
}

// awaits has one entry for each line, the innermost first: the others only wait for it.
func (f *findings) awaits(ctx context.Context, thread string) (listed []protocol.Await) {
	depths := map[string]int{}
	for _, a := range f.Awaits {
		spot := a.Spot(f.target)
		place := spot.Locate(ctx)
		if !place.Own() {
			continue
		}
		at := place.String()
		depths[at] = max(depths[at], a.Depth)
		if known := slices.IndexFunc(listed, func(other protocol.Await) bool { return other.At == at }); known >= 0 {
			listed[known].Count += a.Count
			continue
		}
		listed = append(listed, protocol.Await{
			Function: cmp.Or(spot.FunctionName(ctx, a.Name), "(anonymous)"), At: at, Source: values.Truncate(strings.TrimSpace(place.Text()), maxTextChars), Count: a.Count, Thread: thread,
		})
	}
	// The search misses an await whose promise has several waiters, and that is often the innermost.
	depth := func(a protocol.Await) int { return cmp.Or(depths[a.At], maxPromises) }
	slices.SortStableFunc(listed, func(a, b protocol.Await) int { return depth(b) - depth(a) })
	for i := range listed {
		if listed[i].Count == 1 {
			listed[i].Count = 0
		}
	}
	return listed
}
