package binding

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/engine/scripts"
)

// resolution is what became of one point in one source.
type resolution struct {
	binder *Binder
	claims []Claim
	// places holds each claim's original location.
	places []scripts.Location
	// reason and problem are set when there is no claim.
	reason  Reason
	problem string
	// stale says how the file on disk differs from what is running.
	stale string
	// mapProblem warns of a flaw in the map at one of the places.
	mapProblem string
	// byChoice is set where the places are on a later line, though the wanted one has a stop.
	byChoice bool
	// missesLoad is that of Status.
	missesLoad string
	// barred is set where Permit is the reason, which can change.
	barred bool
}

func refused(err error) resolution {
	return resolution{reason: ReasonRefused, problem: fmt.Sprintf("the runtime refused the breakpoint (%v); set it again once the code has loaded", err)}
}

// resolve finds where a point is in one source.
func (p *Point) resolve(ctx context.Context, source *scripts.Source) resolution {
	claims, problem, err := p.Plan(ctx, source)
	if err != nil {
		return refused(err)
	}
	unreachable := func(claim Claim) string { return scripts.Spot{Script: source.Script, At: claim.At}.Unreachable(ctx) }
	if len(claims) > 0 && !slices.ContainsFunc(claims, func(claim Claim) bool { return claim.Compiled || unreachable(claim) == "" }) {
		return resolution{reason: ReasonRefused, problem: unreachable(claims[0])}
	}
	result := resolution{claims: claims}
	for _, claim := range claims {
		if !claim.Compiled {
			result.missesLoad = source.Script.MissesLoad()
		}
		place := source.Place(ctx, claim.At)
		result.places = append(result.places, place)
		if flaw := place.MapProblem(ctx); flaw != "" {
			result.mapProblem = fmt.Sprintf("the source map is partly invalid (%s), so this place may be off", flaw)
		}
	}
	if len(claims) > 0 && p.Spec.Function == "" && result.places[0].Position.Line != p.Spec.At.Line {
		stops, _ := source.LineStops(ctx, p.Spec.At, false)
		result.byChoice = slices.ContainsFunc(stops, func(at scripts.Position) bool { return source.Place(ctx, at).Position.Line == p.Spec.At.Line })
	}
	if len(claims) == 0 {
		if result.reason, result.problem = ReasonNoCode, problem; problem == "" {
			result.reason, result.problem = explainNoCode(ctx, source, p.Spec)
		}
	}
	if len(claims) > 0 || p.key != anySource && result.reason != ReasonNoMap {
		result.stale = source.Staleness(ctx)
	}
	return result
}

// maxNearLines is how many lines with code are named for a line without.
const maxNearLines = 5

func explainNoCode(ctx context.Context, source *scripts.Source, spec BreakpointSpec) (Reason, string) {
	project, line := source.Project(), spec.At.Line
	file := project.Display(source.File())
	if spec.Function != "" {
		if spec.File == "" {
			return ReasonNotLoaded, ""
		}
		return ReasonNoCode, fmt.Sprintf("%s has no function called %s; check its name, or use a line", file, spec.Function)
	}
	if source.LacksPart(ctx, line) {
		return ReasonNotLoaded, "Only other parts of the file are loaded here. This one may run elsewhere, as on the server or in the page, or have no source map"
	}
	if why := source.Unmappable(ctx, line); why != "" {
		return ReasonNoMap, why
	}
	if m := source.Script.Map(ctx); m != nil && source.Mapped() {
		script := project.Display(source.Script.Self().File())
		if problem := source.MapProblem(ctx); problem != "" && !project.LacksCodeOnDisk(source.File(), line) {
			return ReasonBadMap, fmt.Sprintf("the source map of %s is invalid (%s), and has nothing for %s:%d; rebuild it", script, problem, file, line+1)
		}
		if len(m.Sources()) == 1 && len(m.Lines(0)) == 0 {
			return ReasonNoCode, fmt.Sprintf("%s:%d has no executable code: the source map of %s has no mappings at all. Unless the file holds only types, rebuild it",
				file, line+1, script)
		}
	}
	if spec.At.Column > 0 {
		if stops, _ := source.LineStops(ctx, scripts.Position{Line: line}, false); len(stops) > 0 {
			return ReasonNoCode, fmt.Sprintf("%s:%d has nothing at or after column %d; leave the column out", file, line+1, spec.At.Column)
		}
	}

	message := fmt.Sprintf("%s:%d has no executable code", file, line+1)
	if lines := source.Lines(); lines != nil && line >= lines.LineCount() {
		message += fmt.Sprintf(": the file has %d lines", lines.LineCount())
	}
	var numbers []string
	for _, near := range source.NearestCode(ctx, line, maxNearLines) {
		numbers = append(numbers, strconv.Itoa(near+1))
	}
	if len(numbers) == 0 {
		return ReasonNoCode, message + ". Pick a line with a statement"
	}
	return ReasonNoCode, message + ". Nearest lines with code: " + strings.Join(numbers, ", ")
}
