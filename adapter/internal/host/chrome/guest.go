package chrome

import (
	"context"

	"go.uber.org/zap"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/guest"
)

// Guest is the guest.Host of the browsers that a launched command starts and drives, as Playwright does.
// Their pages do not keep the session open, and end with the command's tree.
func Guest(_ context.Context, l guest.Launch) (leave func(), err error) {
	l.Spec.Browser = func(ctx context.Context, url string) {
		if err := join(ctx, l, url); err != nil {
			l.Options.Logger.Debug("a command's browser could not be attached to", zap.Error(err))
		}
	}
	return nil, nil
}

// join returns once the pages that are there have the session's points. Later ones are held until they have.
func join(ctx context.Context, l guest.Launch, url string) error {
	conn, err := v8.Dial(ctx, url)
	if err != nil {
		return err
	}
	s := l.Session
	s.Spawn(func() {
		select {
		case <-s.Context().Done():
			conn.Close()
		case <-conn.Done():
		}
	})
	b := &Browser{Session: s, conn: conn, guest: true, logger: l.Options.Logger}
	b.listen(conn.Root(), nil)
	conn.Root().Send("Target.setDiscoverTargets", cdp.Params{"discover": true})
	if err := conn.Root().Call(ctx, "Target.setAutoAttach", autoAttach(nil), nil); err != nil {
		return err
	}
	if len(b.targets()) > 0 {
		s.Sync(ctx)
	}
	return nil
}
