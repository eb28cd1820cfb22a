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

// Screenshot takes a picture of the page's viewport, of all of it, or of one element.
func (p *Page) Screenshot(ctx context.Context, args protocol.ScreenshotArgs) (protocol.Picture, error) {
	if args.Element == (protocol.Element{}) {
		return p.picture(ctx, args, nil)
	}
	if args.FullPage {
		return protocol.Picture{}, protocol.Errorf(protocol.CodeInvalidArg, "give full_page or an element, not both")
	}
	return afresh(ctx, func() (protocol.Picture, error) {
		e, err := p.elementToUse(ctx, args.Element)
		if err != nil {
			return protocol.Picture{}, err
		}
		defer e.close()
		top, part := e.page, &shownPart{}
		if err := e.value(ctx, part, "shownPart", e.id); err != nil {
			return protocol.Picture{}, err
		}
		err = e.outward(ctx, func(outer *document, iframe object) error {
			top = outer.page
			return outer.value(ctx, part, "shownPartThroughFrame", iframe, part)
		})
		if err != nil {
			return protocol.Picture{}, err
		}
		return top.picture(ctx, args, part)
	})
}

// shownPart is what no scrolling element around it hides of an element.
type shownPart struct {
	protocol.Box
	Partial bool `json:"partial"`
}

// clip returns the area to picture, from the corner of the document. Without a part that is all of it.
func (p *Page) clip(ctx context.Context, part *shownPart) (area protocol.Box, inViewport bool, err error) {
	var metrics struct {
		CSSContentSize    protocol.Box
		CSSLayoutViewport struct{ PageX, PageY, ClientWidth, ClientHeight float64 }
	}
	if err := p.call(ctx, "Page.getLayoutMetrics", nil, &metrics); err != nil || part == nil {
		return protocol.Box{Width: metrics.CSSContentSize.Width, Height: metrics.CSSContentSize.Height}, false, err
	}
	view := metrics.CSSLayoutViewport
	inViewport = min(part.X, part.Y) >= 0 && part.X+part.Width <= view.ClientWidth && part.Y+part.Height <= view.ClientHeight
	return protocol.Box{X: part.X + view.PageX, Y: part.Y + view.PageY, Width: part.Width, Height: part.Height}, inViewport, nil
}

func (p *Page) picture(ctx context.Context, args protocol.ScreenshotArgs, part *shownPart) (protocol.Picture, error) {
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
	if args.FullPage || part != nil {
		area, inViewport, err := p.clip(ctx, part)
		if err != nil {
			return picture, err
		}
		limit, what := float64(maxShownPixels), "page"
		if part != nil {
			what = "element"
		}
		if args.Path != "" {
			limit = maxSavedPixels
		}
		// A dense screen has several pixels for each of the clip's.
		limit = math.Floor(limit / max(facts.PixelRatio, 1))
		if max(area.Width, area.Height) > limit {
			picture.Note = fmt.Sprintf("the %s is %.0f by %.0f pixels, and was cut at %.0f. Scroll to picture the rest", what, area.Width, area.Height, limit)
		} else if part != nil && part.Partial {
			picture.Note = "an element around it hides a part of it"
		}
		params["captureBeyondViewport"] = !inViewport
		params["clip"] = cdp.Params{"x": area.X, "y": area.Y, "width": min(area.Width, limit), "height": min(area.Height, limit), "scale": 1}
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
