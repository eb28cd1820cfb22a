package binding

import (
	"errors"
	"slices"
	"testing"

	"stepgate/adapter/protocol"
	"stepgate/logpoints"
	"stepgate/sourcemaps"
)

type at = sourcemaps.Position

func TestHitConditions(t *testing.T) {
	for text, want := range map[string][]int{
		"": {1, 2, 3, 4, 5, 6}, "5": {5}, " == 2": {2}, ">=5": {5, 6}, "> 5": {6}, "<2": {1}, "<=2": {1, 2}, "%3": {3, 6}, "% 3 == 0": {3, 6},
	} {
		rule, err := BreakpointSpec{HitCondition: text}.Rule()
		got := slices.DeleteFunc([]int{1, 2, 3, 4, 5, 6}, func(pass int) bool { return !rule.Hits.Selects(pass) })
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q selects %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"0", "%0", "-1", "five", "=>5", ">", "5x"} {
		var failure *protocol.Error
		if _, err := (BreakpointSpec{HitCondition: text}).Rule(); !errors.As(err, &failure) || failure.Code != protocol.CodeInvalidCondition {
			t.Errorf("%q gave %v, want invalid_condition", text, err)
		}
	}
}

func TestPlanMergesClaimsAtOnePlace(t *testing.T) {
	plain, shared := at{Line: 1}, at{Line: 2}
	pause, log := logpoints.Part{ID: 3, Pause: true}, logpoints.Part{ID: 4, Values: []string{"n"}}
	planned := plan("helper", []Claim{
		{At: plain, Part: logpoints.Part{ID: 1, Pause: true}}, {At: plain, Part: logpoints.Part{ID: 2, Pause: true}},
		{At: shared, Part: pause}, {At: shared, Part: log}, {At: at{Line: 3}, Part: log, Compiled: true},
	}, nil)
	if merged := planned[plain]; len(planned) != 2 || merged.Condition != "" || !slices.Equal(merged.IDs, []int{1, 2}) {
		t.Errorf("two plain breakpoints gave %+v", planned)
	}
	if merged := planned[shared]; merged.Condition != logpoints.Condition("helper", []logpoints.Part{pause, log}) || !slices.Equal(merged.IDs, []int{3, 4}) {
		t.Errorf("a breakpoint and a logpoint gave %+v", merged)
	}
}
