package browser

import (
	"context"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/browser/mocks"
	"stepgate/adapter/protocol"
)

// Emulate plans to change what all the session's targets emulate for a client.
func (p *Page) Emulate(owner mocks.Owner, args protocol.EmulateArgs) (Action[protocol.Emulating], error) {
	inForce, err := p.pages.emulation.Plan(owner, args)
	return Action[protocol.Emulating]{Page: p, Result: protocol.Emulating{Emulating: inForce}, Do: func(ctx context.Context) error {
		if err := p.pages.emulation.Set(ctx, p.Session(), owner, args); err != nil {
			return err
		}
		p.awaitFrame(ctx)
		return nil
	}}, err
}

// awaitFrame gives the page a short while to draw, which is when it hears of a new size or media query.
func (p *Page) awaitFrame(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, aftermathTime)
	defer cancel()
	if d, err := p.openMain(ctx); err == nil {
		drawn := p.Session().Send("Runtime.evaluate", cdp.Params{"expression": "nextFrame()" + backend.OwnScript, "contextId": d.contextID, "awaitPromise": true})
		_ = p.answer(ctx, drawn, nil, true)
	}
}

// Mock adds, clears or lists a client's mocks. A new one is in force when it returns, or else once the page runs again.
func (p *Page) Mock(ctx context.Context, owner mocks.Owner, args protocol.MockArgs) (protocol.Mocks, error) {
	result, inForce, err := p.pages.mocks.Apply(owner, args)
	if reply := inForce[p.target.Engine]; reply != nil {
		ctx, cancel := context.WithTimeout(ctx, aftermathTime)
		defer cancel()
		_ = p.await(ctx, reply.Done(), func() (bool, error) { return p.held(), nil })
	}
	return result, err
}

// UnmatchedMocks names the mocks that have answered nothing, or returns "".
func (ps *Pages) UnmatchedMocks() string { return ps.mocks.Unmatched() }

// Disown undoes a client's emulation and mocks. It does not wait.
func (ps *Pages) Disown(owner mocks.Owner) {
	ps.emulation.Disown(owner)
	ps.mocks.Disown(owner)
}
