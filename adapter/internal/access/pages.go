package access

import (
	"cmp"
	"errors"

	"stepgate/adapter/protocol"
)

// PermitDestination judges an address that a client wants loaded.
func (g Grant) PermitDestination(to string) error {
	return cmp.Or(g.PermitTarget(to), g.PermitURL(to))
}

// PermitFrames applies the target rules to the documents inside a page that passed them.
func (g Grant) PermitFrames(urls []string) error {
	for _, url := range urls {
		// These have the origin of the document that made them.
		if url == "" || url == "about:blank" || url == "about:srcdoc" {
			continue
		}
		if err := g.PermitTarget(url); err != nil {
			return err
		}
	}
	return nil
}

// PermitRedirect judges an address that a navigation is sent on to.
func (g Grant) PermitRedirect(to string) error {
	refusal, refused := errors.AsType[*protocol.Error](g.PermitTarget(to))
	if !refused {
		return nil
	}
	return protocol.Errorf(protocol.CodeDenied, "the page was redirected, and %s", refusal.Message)
}
