package trail

import (
	"fmt"
	"net/url"
	"slices"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
)

// acrossAwait goes from the result of an await to what settled its promise.
func (t Tracer) acrossAwait(s *Step) *Step {
	inputs := t.Inputs(s.Moment)
	if next := sameAs(inputs, s.Value); next != nil {
		return next
	}
	for _, id := range t.callsBetween(s.Call, t.statementStart(s.Moment), s.At) {
		if e := t.Outcome(id); e != nil && e.Site != nil && e.Value(0).Same(s.Value) {
			return t.At(e)
		}
		if returned := t.Returned(id); returned != nil && t.FunctionOf(id).Async && returned.Value.Same(s.Value) {
			return returned
		}
	}
	if next := t.settler(s); next != nil {
		return next
	}
	return t.outside(s, "its promise was settled by code that was not recorded")
}

// settler finds the return, or the call of resolve, that gave a promise the step's value.
func (t Tracer) settler(s *Step) *Step {
	waiter := t.Whole(s.Call)
	if t.Call(waiter).Later {
		waiter = t.Call(waiter).Parent
	}
	// Too many functions return these for a match to mean anything.
	common := !s.Value.IsObject() && s.Value.Kind != format.Number && s.Value.Kind != format.String
	e := t.search(s.event.Thread, s.At, func(e *recording.Event) bool {
		site := e.Site
		settles := site.Kind == format.Return && (site.Function.Async || site.Function.Part || t.Call(e.Call).Later) || isResolved(site)
		return settles && e.Value(0).Same(s.Value) && (!common || t.Descends(e.Call, waiter))
	})
	if e == nil {
		return nil
	}
	step := t.At(e)
	if isResolved(e.Site) {
		step.say("given to resolve")
	}
	if !s.Value.IsObject() && !t.Descends(e.Call, waiter) {
		step.Inferred = "it is the last promise to get this value"
	}
	return step
}

func isResolved(site *recording.Site) bool {
	return slices.ContainsFunc(site.Statement.Calls, func(call *recording.Site) bool {
		return call.Key == "resolve" && slices.ContainsFunc(call.From, func(o format.Operand) bool {
			return o.Kind == format.OfSite && o.Role == "0" && call.SiteOf(o) == site
		})
	})
}

// outside ends a trail at code that was not recorded, unless the value came in a response whose sender was.
func (t Tracer) outside(s *Step, what string) *Step {
	if address := t.responseBefore(s); address != nil {
		if next := t.sender(s, address); next != nil {
			next.Inferred = fmt.Sprintf("linked across the request by its URL, %s, and the value in its body", address.RequestURI())
			return next
		}
		what = "it came in the response from " + address.Redacted()
	}
	return s.end(what)
}

// responseBefore returns the URL of the response whose body a step's value is read from, or nil.
func (t Tracer) responseBefore(s *Step) *url.URL {
	if len(t.Threads) == 0 || s.event == nil || s.Site.Kind != format.Awaited && (s.Site.Kind != format.Enter || !t.Call(s.Call).Later) {
		return nil
	}
	var address *url.URL
	caller := t.Call(t.Whole(s.Call)).Parent
	t.search(s.event.Thread, s.At, func(e *recording.Event) bool {
		related := t.Descends(e.Call, s.Call) || s.Site.Kind == format.Enter && t.Descends(e.Call, caller)
		if !related || e.Site.Kind != format.Call || e.Site.Key != "json" && e.Site.Key != "text" {
			// An await only counts a body that its own statement reads.
			return e.Call == s.Call && e.Site == s.Site.Statement && s.Site.Kind == format.Awaited
		}
		for _, in := range t.Inputs(e.Moment()) {
			if object := t.Object(in.Value); object.Class == "Response" {
				text, _ := object.Member("url")
				address, _ = url.Parse(text.Text)
			}
		}
		return true
	})
	return address
}

// sender finds the value in an object that a handler of a request for that URL made or passed on.
func (t Tracer) sender(s *Step, address *url.URL) (found *Step) {
	const bodyDepth = 2
	handles := map[recording.CallID]bool{}
	test := func(e *recording.Event) bool {
		if e.Site.Kind != format.Call && e.Site.Kind != format.Made && e.Site.Kind != format.Return || e.At == s.At {
			return false
		}
		if _, known := handles[e.Call]; !known {
			handles[e.Call] = t.handles(e.Call, address)
		}
		for i := 0; handles[e.Call] && e.Value(i).Known(); i++ {
			v := e.Value(i)
			if !s.holder.IsObject() && v.Kind == format.String && v.Same(s.Value) {
				found = t.At(e)
			} else if holder, name, ok := t.holderOf(v, s.Value, s.key, bodyDepth); ok && s.holder.IsObject() {
				found = t.Member(holder, name, s.Value)
			} else if !s.holder.IsObject() && t.sameKeys(v, s.Value) {
				found = (&Step{Moment: e.Moment(), Value: v, What: "sent as " + t.Preview(v, 80), last: true})
			}
			if found != nil {
				return true
			}
		}
		return false
	}
	// A busy server's batch can arrive after the page's.
	for _, before := range []recording.Time{s.At, recording.Never} {
		for _, thread := range t.Threads {
			if thread.Side != "page" && t.search(thread, before, test) != nil {
				return found
			}
		}
	}
	return nil
}

func (t Tracer) sameKeys(a, b recording.Value) bool {
	x, y := t.Object(a), t.Object(b)
	return len(x.Members) > 0 && slices.EqualFunc(x.Members, y.Members, func(m, n recording.Member) bool { return m.Name() == n.Name() })
}

// handles reports whether a call, or one that led to it, was given a request for a URL.
func (t Tracer) handles(id recording.CallID, address *url.URL) bool {
	for ; id != 0; id = t.Call(id).Parent {
		e := t.Event(t.Call(id).Enter)
		for i := range t.FunctionOf(id).Params {
			if e == nil || !e.Value(format.EnterParams+i).IsObject() {
				continue
			}
			request := t.Object(e.Value(format.EnterParams + i))
			for _, key := range []string{"originalUrl", "url"} {
				if text, has := request.Member(key); has && text.Kind == format.String {
					if asked, err := address.Parse(text.Text); err == nil && asked.RequestURI() == address.RequestURI() {
						return true
					}
				}
			}
		}
	}
	return false
}
