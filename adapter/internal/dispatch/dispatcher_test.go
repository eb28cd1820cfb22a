package dispatch_test

import (
	"context"
	"strings"
	"testing"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/protocol"
)

func TestATableWithAMistakeIsRefused(t *testing.T) {
	route := func(redaction dispatch.Redaction, cut dispatch.Cut) dispatch.Route {
		idle := func(context.Context, *dispatch.Request, protocol.None) (protocol.None, error) {
			return protocol.None{}, nil
		}
		return dispatch.Tool(protocol.EndTrace, idle, redaction, cut)
	}
	sound := route(dispatch.MaskURLs, dispatch.Shorten)
	if _, err := dispatch.New(nil, nil, []dispatch.Route{sound}); err != nil {
		t.Fatal(err)
	}
	for mistake, routes := range map[string][]dispatch.Route{
		"no redaction":    {route(dispatch.Redaction{}, dispatch.Shorten)},
		"no cut":          {route(dispatch.MaskURLs, 0)},
		"written by hand": {{Name: sound.Name, Effect: sound.Effect, Decode: sound.Decode}},
		"listed twice":    {sound, sound},
	} {
		if _, err := dispatch.New(nil, nil, routes); err == nil || !strings.Contains(err.Error(), sound.Name) {
			t.Errorf("%s: got %v, want a refusal that names the route", mistake, err)
		}
	}
}
