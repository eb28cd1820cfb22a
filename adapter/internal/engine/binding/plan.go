package binding

import (
	"slices"

	"stepgate/logpoints"
	"stepgate/sourcemaps"
)

// Claim is one point's share in one place of a script.
type Claim struct {
	At   sourcemaps.Position
	Part logpoints.Part
	// Compiled says that the script does this itself, and needs no breakpoint.
	Compiled bool
}

// Merged is what the one breakpoint at a place must do for every claim on it.
type Merged struct {
	// Condition is empty where every claim stops unconditionally, and reads nothing.
	Condition string
	// IDs are those of the claims' parts, in order.
	IDs []int
}

// plan merges the claims on one script by their places. global names the helper in the debuggee.
// The places in guarded always halt.
func plan(global string, claims []Claim, guarded map[sourcemaps.Position]bool) map[sourcemaps.Position]Merged {
	parts := map[sourcemaps.Position][]logpoints.Part{}
	for _, claim := range claims {
		if !claim.Compiled {
			parts[claim.At] = append(parts[claim.At], claim.Part)
		}
	}
	planned := make(map[sourcemaps.Position]Merged, len(parts))
	for at, sharing := range parts {
		var merged Merged
		plain := true
		for _, part := range sharing {
			merged.IDs = append(merged.IDs, part.ID)
			plain = plain && alwaysHalts(part) && len(part.Values) == 0
		}
		if guarded[at] && !slices.ContainsFunc(sharing, alwaysHalts) {
			merged.Condition = guardCondition(global, sharing)
		} else if !plain {
			merged.Condition = logpoints.Condition(global, sharing)
		}
		planned[at] = merged
	}
	return planned
}

// difference returns the breakpoints to remove and the places to set, so that a script has what is planned.
// A runtime cannot change a breakpoint, so one that differs is in both.
func difference(current map[sourcemaps.Position]*PhysicalBreakpoint, planned map[sourcemaps.Position]Merged) (remove []*PhysicalBreakpoint, set []sourcemaps.Position) {
	stays := func(at sourcemaps.Position) bool {
		old, wanted := current[at], planned[at]
		return old != nil && wanted.Condition == old.Condition && slices.Equal(wanted.IDs, old.IDs)
	}
	for at, old := range current {
		if !stays(at) {
			remove = append(remove, old)
		}
	}
	for at := range planned {
		if !stays(at) {
			set = append(set, at)
		}
	}
	return remove, set
}
