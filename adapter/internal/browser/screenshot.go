package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// The longest side of a full-page screenshot, in the picture's own pixels. Models refuse a
// picture above the first, and Chrome's textures end at the second.
const (
	maxShownPixels = 8000
	maxSavedPixels = 16384
)

// pausedPicturePatience bounds the wait for a picture that Chrome does not always draw during a pause.
const pausedPicturePatience = 5 * time.Second

// Screenshot takes a picture of the page's viewport, or of all of it.
func (p *Page) Screenshot(ctx context.Context, args protocol.ScreenshotArgs) (protocol.Picture, error) {
	picture := protocol.Picture{Format: cmp.Or(args.Format, "png")}
	if p.target.Type == "iframe" {
		return picture, protocol.Errorf(protocol.CodeUnsupportedTarget, "an iframe is pictured with its page: leave out session_id")
	}
	facts, err := p.show(ctx)
	if err != nil {
		return picture, err
	}
	params := cdp.Params{"format": picture.Format}
	if picture.Format == "jpeg" && args.Quality != 0 {
		params["quality"] = args.Quality
	}
	if args.FullPage {
		var metrics struct{ CSSContentSize protocol.Box }
		if err := p.call(ctx, "Page.getLayoutMetrics", nil, &metrics); err != nil {
			return picture, err
		}
		size, limit := metrics.CSSContentSize, float64(maxShownPixels)
		if args.Path != "" {
			limit = maxSavedPixels
		}
		// A dense screen has several pixels for each of the clip's.
		limit = math.Floor(limit / max(facts.PixelRatio, 1))
		if max(size.Width, size.Height) > limit {
			picture.Note = fmt.Sprintf("the page is %.0f by %.0f pixels, and was cut at %.0f. Scroll to picture the rest", size.Width, size.Height, limit)
		}
		params["captureBeyondViewport"] = true
		params["clip"] = cdp.Params{"x": 0, "y": 0, "width": min(size.Width, limit), "height": min(size.Height, limit), "scale": 1}
	}
	var reply struct{ Data []byte }
	p.pages.mu.Lock()
	paused := p.paused
	p.pages.mu.Unlock()
	if paused {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, pausedPicturePatience)
		defer cancel()
	}
	err = p.call(ctx, "Page.captureScreenshot", params, &reply)
	if paused && errors.Is(err, context.DeadlineExceeded) {
		err = protocol.Errorf(protocol.CodePaused, "the page is paused, and has drawn no picture. Call resume first, or use page_snapshot")
	}
	picture.Data, picture.Bytes = reply.Data, len(reply.Data)
	return picture, err
}
