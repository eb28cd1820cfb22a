package dispatch

import "slices"

// diversion is a route that stands in for another while a condition holds.
type diversion struct {
	while func() bool
	to    *Route
}

// Divert has each of others answer in place of the route of its name, while a condition holds.
// The request keeps the first route's order. It is authorized as the one that answers it.
func Divert(routes []Route, while func() bool, others ...Route) []Route {
	for _, other := range others {
		routes[slices.IndexFunc(routes, func(route Route) bool { return route.Name == other.Name })].diversion = &diversion{while, &other}
	}
	return routes
}

// current returns the route that answers now.
func (r *Route) current() *Route {
	if r.diversion != nil && r.diversion.while() {
		return r.diversion.to
	}
	return r
}
