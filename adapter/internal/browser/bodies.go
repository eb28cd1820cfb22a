package browser

import (
	"context"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// RequestBody returns what a request sent.
func (ps *Pages) RequestBody(ctx context.Context, args protocol.BodyArgs) (protocol.Body, error) {
	return ps.network.RequestBody(ctx, args, ps.answer)
}

// ResponseBody returns what a request received.
func (ps *Pages) ResponseBody(ctx context.Context, args protocol.BodyArgs) (protocol.Body, error) {
	return ps.network.ResponseBody(ctx, args, ps.answer)
}

// answer waits for a reply from a worker, or from a page unless that shows a dialog.
func (ps *Pages) answer(ctx context.Context, session *cdp.Session, reply *cdp.Reply, result any) error {
	if page, _ := ps.Page(session); page != nil {
		return page.answer(ctx, reply, result, false)
	}
	return reply.Wait(ctx, result)
}
