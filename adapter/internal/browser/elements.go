package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/locator"
)

const (
	defaultMatches      = 20
	defaultWait         = 5 * time.Second
	defaultWaitInterval = 100 * time.Millisecond
)

// read finds an element, and gives it to describe.
func read[T any](ctx context.Context, p *Page, choice protocol.NodeChoice, describe func(element) (T, error)) (T, error) {
	return afresh(ctx, func() (result T, err error) {
		e, err := p.elementToRead(ctx, choice)
		if err != nil {
			return result, err
		}
		defer e.close()
		return describe(e)
	})
}

// Query describes the first element that matches a selector.
func (p *Page) Query(ctx context.Context, args protocol.QueryArgs) (protocol.Queried, error) {
	found, err := read(ctx, p, protocol.NodeChoice{Selector: args.Selector}, func(e element) (*protocol.Node, error) {
		described, err := e.describe(ctx)
		if err != nil {
			return nil, err
		}
		found := &protocol.Node{NodeID: e.page.handle(e.frame, described.BackendNodeID), BackendNodeID: described.BackendNodeID}
		return found, e.value(ctx, found, "describeNode", e.id)
	})
	if hasCode(err, protocol.CodeNotFound) {
		return protocol.Queried{}, nil
	}
	return protocol.Queried{Found: true, Node: found}, err
}

// HTML returns as much of an element's markup as fits an answer.
func (p *Page) HTML(ctx context.Context, args protocol.ElementHTMLArgs) (protocol.ElementHTML, error) {
	return read(ctx, p, args.NodeChoice, func(e element) (protocol.ElementHTML, error) {
		described, err := e.describe(ctx)
		if err != nil {
			return protocol.ElementHTML{}, err
		}
		var part struct {
			HTML  string
			Total int
		}
		wanted := cdp.Params{"outer": args.Outer == nil || *args.Outer, "offset": args.Offset, "limit": answerBytes}
		err = e.value(ctx, &part, "htmlOf", e.id, wanted)
		html := []rune(part.HTML)
		for encodedBytes(string(html)) > answerBytes {
			html = html[:len(html)*9/10]
		}
		return protocol.ElementHTML{
			NodeID: e.page.handle(e.frame, described.BackendNodeID),
			HTML:   string(html),
			Note:   moreNote("characters", args.Offset+scriptLength(string(html)), part.Total),
		}, err
	})
}

// Locate lists the elements that a locator finds, each with the component that rendered it.
func (p *Page) Locate(ctx context.Context, args protocol.LocateArgs) (protocol.Located, error) {
	return p.locate(ctx, args, true)
}

func (p *Page) locate(ctx context.Context, args protocol.LocateArgs, withComponents bool) (protocol.Located, error) {
	q, err := newQuery(args.Spec)
	if err != nil {
		return protocol.Located{}, err
	}
	return afresh(ctx, func() (protocol.Located, error) {
		found, err := p.search(ctx, q)
		if err != nil {
			return protocol.Located{}, err
		}
		defer found.close()
		return found.list(ctx, args, withComponents)
	})
}

func (m matches) list(ctx context.Context, args protocol.LocateArgs, withComponents bool) (protocol.Located, error) {
	located := protocol.Located{OK: true}
	page := cdp.Params{"hidden": args.IncludeHidden, "offset": args.Offset, "limit": cmp.Or(args.Limit, defaultMatches)}
	listed, err := m.object(ctx, "listMatches", m.all, page)
	if err != nil {
		return located, err
	}
	if err := m.value(ctx, &located, "describeMatches", m.all, listed); err != nil {
		return located, err
	}
	elements, err := m.items(ctx, listed)
	if err != nil {
		return located, err
	}
	nodes, err := m.accessibleNodes(ctx, elements...)
	for i := range min(len(nodes), len(located.Matches)) {
		if !nodes[i].Ignored {
			located.Matches[i].Role, located.Matches[i].Name = nodes[i].role(), values.Truncate(nodes[i].name(), maxPreviewChars)
		}
	}
	if withComponents && err == nil {
		var ids []int
		ids, err = m.backendIDs(ctx, listed)
		reader := m.componentReader()
		for i := range min(len(ids), len(located.Matches)) {
			located.Matches[i].Component = reader.Renderer(ctx, ids[i])
		}
	}
	total := located.VisibleCount
	if args.IncludeHidden {
		total = located.Count
	}
	located.Matches = fitting(located.Matches)
	located.Found = len(located.Matches) > 0
	located.Note = moreNote("matches in locate", args.Offset+len(located.Matches), total)
	located.Note = joinNotes(m.caveat(), located.Note)
	return located, err
}

// WaitFor looks at the page until a locator's matches are in the wanted state.
// Before each further look it asks hopeless, whose error ends the wait.
func (p *Page) WaitFor(ctx context.Context, args protocol.WaitForArgs, hopeless func() error) (protocol.Waited, error) {
	q, err := newQuery(args.Spec)
	if err != nil {
		return protocol.Waited{}, err
	}
	waited := protocol.Waited{State: cmp.Or(args.State, "visible"), Locator: q.Spec}
	timeout := cmp.Or(time.Duration(args.TimeoutMS)*time.Millisecond, defaultWait)
	interval := cmp.Or(time.Duration(args.IntervalMS)*time.Millisecond, defaultWaitInterval)
	// The look that starts as time runs out may finish, so even 1 ms gets an answer.
	ctx, cancel := context.WithTimeout(ctx, timeout+defaultWait)
	defer cancel()
	for start := time.Now(); ; {
		waited.Result, err = p.locate(ctx, protocol.LocateArgs{Spec: q.Spec, IncludeHidden: true}, false)
		elapsed := time.Since(start)
		waited.ElapsedMS = elapsed.Milliseconds()
		switch {
		case err != nil && !isStale(err):
			return waited, err
		case err == nil && isInState(waited.Result, waited.State):
			return waited, nil
		case elapsed >= timeout:
			return waited, protocol.Errorf(protocol.CodeTimeout,
				"%s was not %s within %d ms: %d elements match, %d of them visible. page_snapshot shows what is there",
				q, waited.State, timeout.Milliseconds(), waited.Result.Count, waited.Result.VisibleCount)
		}
		if err := cmp.Or(hopeless(), rest(ctx, min(interval, timeout-elapsed))); err != nil {
			return waited, err
		}
	}
}

func isInState(found protocol.Located, state string) bool {
	switch state {
	case "hidden":
		return found.VisibleCount == 0
	case "attached":
		return found.Count > 0
	case "detached":
		return found.Count == 0
	default:
		return found.VisibleCount > 0
	}
}

// Suggest lists the locators that apply to an element, the sturdiest first.
func (p *Page) Suggest(ctx context.Context, args protocol.SuggestArgs) (protocol.Suggestions, error) {
	return read(ctx, p, args.NodeChoice, func(e element) (protocol.Suggestions, error) {
		var suggestions protocol.Suggestions
		specs, err := e.locators(ctx)
		if err != nil {
			return suggestions, err
		}
		for _, spec := range specs {
			candidate, err := e.try(ctx, spec)
			if err != nil {
				return suggestions, err
			}
			// "Save" also finds "Save draft", unless it is exact.
			if spec.Exact = true; !candidate.Unambiguous {
				if exact, err := e.try(ctx, spec); err == nil && exact.Unambiguous && exact.ResolvesToTarget {
					candidate = exact
				}
			}
			suggestions.Candidates = append(suggestions.Candidates, candidate)
		}
		best := slices.IndexFunc(suggestions.Candidates, func(s protocol.Suggestion) bool { return s.Unambiguous && s.ResolvesToTarget })
		if best < 0 {
			best = slices.IndexFunc(suggestions.Candidates, func(s protocol.Suggestion) bool { return s.ResolvesToTarget })
		}
		if best >= 0 {
			suggestions.Recommended = &best
		}
		return suggestions, nil
	})
}

func (e element) locators(ctx context.Context) ([]locator.Spec, error) {
	var facts struct{ Role, AccessibleName, Text, TestID, Label, Placeholder, Name, CSS string }
	if err := e.value(ctx, &facts, "locatorFacts", e.id); err != nil {
		return nil, err
	}
	nodes, err := e.accessibleNodes(ctx, e.id)
	if err != nil {
		return nil, err
	}
	if !nodes[0].Ignored {
		facts.Role, facts.AccessibleName = nodes[0].role(), nodes[0].name()
	}
	if facts.AccessibleName == "" || len(facts.AccessibleName) > maxPreviewChars {
		facts.Role = ""
	}
	return slices.DeleteFunc([]locator.Spec{
		{By: locator.ByRole, Role: facts.Role, Name: facts.AccessibleName},
		{By: locator.ByText, Text: facts.Text},
		{By: locator.ByTestID, TestID: facts.TestID},
		{By: locator.ByLabel, Label: facts.Label},
		{By: locator.ByPlaceholder, Placeholder: facts.Placeholder},
		{By: locator.ByName, Name: facts.Name},
		{By: locator.ByCSS, CSS: facts.CSS},
	}, func(spec locator.Spec) bool { return errors.Is(spec.Validate(), locator.ErrMissing) }), nil
}

// try says how well a locator finds the element, searching as an action would.
func (e element) try(ctx context.Context, spec locator.Spec) (protocol.Suggestion, error) {
	q, err := newQuery(spec)
	if err != nil {
		return protocol.Suggestion{}, err
	}
	found, err := e.page.search(ctx, q)
	if err != nil {
		return protocol.Suggestion{}, err
	}
	defer found.close()
	rank := -1
	if found.frame.ID == e.frame.ID {
		err = found.value(ctx, &rank, "rankOf", found.all, e.id)
	}
	return protocol.Suggestion{
		Locator: q.Spec, MatchCount: found.Count, Unambiguous: found.Count == 1, ResolvesToTarget: rank == found.Index,
	}, err
}
