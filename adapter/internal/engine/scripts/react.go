package scripts

import "strings"

// StandIn reports whether the script only poses as another. To show where a server component
// was rendered, React evaluates an empty function for each frame of its stack, with the real
// script's map and at the real place, and calls it many times. None of the author's code is in it.
func (c *Script) StandIn() bool {
	return strings.HasPrefix(c.URL, "about://React/") || strings.HasPrefix(c.URL, "rsc://React/")
}
