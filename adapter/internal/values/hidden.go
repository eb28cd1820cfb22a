package values

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/logpoints"
)

const (
	// maxRevealRounds bounds the times that one description is made again. The helper runs out of objects to want first.
	maxRevealRounds = 100
	// maxRevealedBytes is the longest string that is sent back to the helper. A class that
	// holds a longer one is not read unasked again, since the engine sends it whole each time.
	maxRevealedBytes = 1 << 20
)

// revealedSlots are the engine's slots that the helper has a use for.
var revealedSlots = []string{"[[PromiseState]]", "[[PromiseResult]]", "[[Target]]", "[[Handler]]", "[[Scopes]]"}

// Complete fills in what a report's values lack, if it has a ticket. The
// program must still be where it made the report. After a failure the values say what was not read.
func (r *Realm) Complete(ctx context.Context, where Where, report logpoints.Report) logpoints.Report {
	if report.Ticket == 0 {
		return report
	}
	c, err := r.begin(ctx, where, where.ContextID)
	if err != nil {
		return report
	}
	payload, _ := c.redeem(ctx, report.Ticket)
	if completed, err := logpoints.Decode(payload); err == nil {
		report.Values = completed.Values
	}
	report.Ticket = 0
	return report
}

// complete is Complete for an answer. Only a timeout fails it, since the program's code may run.
func (c call) complete(ctx context.Context, result *backend.Value) (answer, error) {
	a, err := decodeAnswer(result)
	if err != nil || a.Ticket == 0 {
		return a, err
	}
	text, err := c.redeem(ctx, a.Ticket)
	var completed answer
	switch {
	case errors.Is(err, ErrTimeout):
		return a, err
	case json.Unmarshal([]byte(text), &completed) == nil:
		return completed, nil
	default:
		return a, nil
	}
}

// redeem shows the helper what only the engine can see of the objects that a
// description wants, until it wants no more. It returns the last description, or "".
func (c call) redeem(ctx context.Context, ticket int) (description string, err error) {
	group, release := c.newGroup()
	defer release()
	hidden := func(method string) (backend.Outcome, error) {
		code := fmt.Sprintf("%s.kit.hidden.%s(%d)", c.global, method, ticket)
		return c.wait(ctx, c.helper, c.send(code, readTimeout, backend.Evaluation{Group: group}))
	}
	for range maxRevealRounds {
		wanted, err := hidden("wanted")
		if err != nil || wanted.Value.ObjectID == "" {
			return description, err
		}
		objects, err := c.runtime.Members(ctx, wanted.Value.ObjectID, false)
		if err != nil {
			return description, err
		}
		var revealing sync.WaitGroup
		for _, object := range objects.Properties {
			if object.Value != nil && object.Value.ObjectID != "" {
				revealing.Go(func() { c.reveal(ctx, ticket, object.Value.ObjectID) })
			}
		}
		revealing.Wait()
		again, err := hidden("again")
		text := stringOf(&again.Value)
		if err != nil || text == "" {
			return description, err
		}
		if description = text[1:]; text[0] != '+' {
			break
		}
	}
	return description, nil
}

// reveal hands the helper an object's hidden members. If that fails, the description says that they were not read.
func (c call) reveal(ctx context.Context, ticket int, objectID string) {
	all, err := c.runtime.Members(ctx, objectID, true)
	if err != nil {
		return
	}
	all.Slots = slices.DeleteFunc(all.Slots, func(slot backend.Member) bool { return !slices.Contains(revealedSlots, slot.Name) })
	var (
		names, members []string
		arguments      []*backend.Value
	)
	for _, member := range append(all.Private, all.Slots...) {
		if member.Value == nil {
			continue
		}
		names = append(names, member.Name)
		if len(member.Value.Value) > maxRevealedBytes {
			start := Truncate(stringOf(member.Value), previewChars/4)
			names, members = append(names, "[[Oversized]]"), append(members, fmt.Sprintf("k.contents.placeholder(%[1]s,%[1]s),true", Literal(Literal(start))))
			continue
		}
		members = append(members, fmt.Sprintf("arguments[%d]", len(arguments)))
		arguments = append(arguments, member.Value)
	}
	function := fmt.Sprintf("function(){'use strict';const k=%s.kit;k.hidden.reveal(%d,this,%s??[],[%s])}", c.global, ticket, Literal(names), strings.Join(members, ","))
	_ = c.runtime.CallOn(objectID, function, "", arguments...).Wait(ctx)
}
