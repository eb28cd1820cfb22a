package stepping

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// stopsAroundAwait is how many places on either side of a step's start MarkPastAwait covers.
const stopsAroundAwait = 150

// MarkPastAwait is for a runtime that forgets a step when its task ends. If the innermost
// function can be suspended, it marks the places outside the origin's line at which that may go on.
func (g *Guide) MarkPastAwait(ctx context.Context, stack Stack, from Origin) {
	here := stack.Spots[0]
	if !here.InAsyncFunction(ctx) {
		return
	}
	stops := stopsOfFrame(ctx, stack, 0)
	if len(stops) == 0 || !strings.Contains(here.Script.Between(ctx, stack.Calls[0].Definition.At, stops[len(stops)-1].At, 0), "await") {
		return
	}
	at, _ := slices.BinarySearchFunc(stops, here.At, func(stop backend.Stop, at scripts.Position) int { return stop.At.Compare(at) })
	for _, stop := range stops[max(at-stopsAroundAwait, 0):min(at+stopsAroundAwait, len(stops))] {
		place := scripts.Spot{Script: here.Script, At: stop.At}
		if stop.At != here.At && (stop.Return || !place.Locate(ctx).SameLine(from.Location)) {
			g.Mark(here.Script, stop.At)
		}
	}
}
