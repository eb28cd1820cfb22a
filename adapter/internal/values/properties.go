package values

import (
	"context"
	"fmt"
	"slices"

	"stepgate/adapter/internal/backend"
)

// MaxPage bounds one listing. Editors page by hundreds, and each item costs the debuggee a preview.
const MaxPage = 1000

// Query chooses members of an object. They come in this order: elements or
// entries, named properties, private members, the engine's slots.
type Query struct {
	// Start and Count choose a page of what Filter lets through. A Count of 0 is MaxPage.
	Start, Count int
	// Filter is "indexed", "named" or empty.
	Filter string
	// Inherited adds all properties of the prototypes, and Getters only their accessors.
	Inherited, Getters bool
	// Scope says that the object is a scope, and so has nothing hidden.
	Scope bool
}

// Listing is a page of members.
type Listing struct {
	Items []Property
	// Total counts the members on all pages.
	Total int
}

// Properties lists members of an object and runs no getter. For an accessor's
// Ref it does run that one, and lists its result as "value".
func (r *Realm) Properties(ctx context.Context, where Where, ref Ref, query Query) (Listing, error) {
	if ref.accessor {
		value, thrown, err := r.Get(ctx, where, ref)
		if err != nil {
			return Listing{}, err
		}
		if thrown != nil {
			return Listing{Items: []Property{{Name: "[[Thrown]]", Value: thrown.Value, Internal: true}}, Total: 1}, nil
		}
		return Listing{Items: []Property{{Name: "value", Value: value, Enumerable: true}}, Total: 1}, nil
	}
	c, err := r.beginWith(ctx, where, ref)
	if err != nil {
		return Listing{}, err
	}
	query.Start = max(query.Start, 0)
	if query.Count <= 0 || query.Count > MaxPage {
		query.Count = MaxPage
	}
	a, err := c.list(ctx, ref, query)
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Items: make([]Property, 0, len(a.Items)), Total: a.Total}
	for _, it := range a.Items {
		if r.isOurs(it.Name) {
			listing.Total--
			continue
		}
		listing.Items = append(listing.Items, Property{
			Name: it.Name, Value: c.value(it), Writable: it.Writable, Enumerable: it.Enumerable,
			Accessor: it.Accessor, Internal: it.Internal, Indexed: it.Indexed, Entry: it.Entry, Uninitialized: it.Uninitialized,
		})
	}
	if a.Hidden {
		err = c.addHidden(ctx, &listing, ref, query, a)
	}
	return listing, err
}

func (c call) list(ctx context.Context, ref Ref, query Query) (answer, error) {
	a, err := c.read(ctx, question{
		Op: "list", Start: query.Start, Count: query.Count, Filter: query.Filter,
		Inherited: query.Inherited, Getters: query.Getters, Scope: query.Scope,
	}, ref)
	if err == nil && a.Threw {
		// A proxy that the helper could not tell. The runtime can show its target.
		return answer{Hidden: true}, nil
	}
	return a, err
}

// hiddenMember is a member that only the engine can see.
type hiddenMember struct {
	backend.Member
	private, internal bool
}

// unlistedSlots are slots that repeat what the listing has, or describe the engine rather than the value.
var unlistedSlots = []string{"[[Prototype]]", "[[Scopes]]", "[[FunctionLocation]]", "[[GeneratorLocation]]", "[[PrimitiveValue]]"}

// addHidden continues a listing with what only the engine can see.
func (c call) addHidden(ctx context.Context, listing *Listing, ref Ref, query Query, listed answer) error {
	// The members join the group of the object that they are fetched through.
	group, release := c.newGroup()
	defer release()
	owner := c.ref(c.handle(ctx, ref))
	found, err := c.wait(ctx, c.helper, c.send(c.at(ctx, *owner), readTimeout, backend.Evaluation{Group: group}))
	if err != nil {
		return err
	}
	if found.Value.ObjectID == "" {
		return ErrStale
	}
	members, err := c.hiddenMembers(ctx, &found.Value, listed.LongList)
	if err != nil {
		return err
	}
	listing.Total += len(members)
	page := func(index int) int { return min(max(index-listed.Total, 0), len(members)) }
	for _, member := range members[page(query.Start):page(query.Start+query.Count)] {
		property := Property{Name: member.Name, Writable: member.Writable, Enumerable: member.Enumerable, Private: member.private, Internal: member.internal}
		if member.Value == nil {
			property.Accessor, property.Writable = true, member.Set != nil
			property.Value = Value{Type: "missing", BaseType: "missing", Preview: "(no value)", Description: "(no value)"}
			if member.private {
				property.Ref = &Ref{helper: owner.helper, handle: owner.handle, pause: owner.pause, accessor: true, private: member.Name}
			}
		} else {
			a, err := c.askAbout(ctx, question{Op: "describe"}, member.Value, group)
			if err != nil {
				return fmt.Errorf("reading %s: %w", member.Name, err)
			}
			property.Value = c.value(a.Value)
		}
		listing.Items = append(listing.Items, property)
	}
	return nil
}

func (c call) hiddenMembers(ctx context.Context, object *backend.Value, withNamed bool) ([]hiddenMember, error) {
	all, err := c.runtime.Members(ctx, object.ObjectID, true)
	if err != nil {
		return nil, c.refusal(c.helper, err)
	}
	var members []hiddenMember
	for _, member := range all.Properties {
		if withNamed && member.Name != "length" {
			members = append(members, hiddenMember{Member: member})
		}
	}
	for _, member := range all.Private {
		member.Writable = true
		members = append(members, hiddenMember{Member: member, private: true})
	}
	for _, member := range all.Slots {
		entriesListed := member.Name == "[[Entries]]" && (object.Subtype == "map" || object.Subtype == "set")
		if member.Value != nil && !entriesListed && !slices.Contains(unlistedSlots, member.Name) {
			members = append(members, hiddenMember{Member: member, internal: true})
		}
	}
	return members, nil
}
