package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"stepgate/adapter/protocol"
)

// restPatience bounds the wait for a page that has loaded to stop making requests, which one that polls never does.
const restPatience = 5 * time.Second

// AwaitRest waits until the page has loaded, has fetched what its scripts then ask for, and has drawn that. It fails behind a dialog.
func (p *Page) AwaitRest(ctx context.Context) error {
	err := p.await(ctx, nil, func() (bool, error) { return slices.Contains(p.load.reached, "load"), p.pages.dialogError() })
	if err != nil {
		return err
	}
	resting, cancel := context.WithTimeout(ctx, restPatience)
	defer cancel()
	_ = p.awaitIdle(resting)
	p.awaitFrame(ctx)
	return nil
}

// MeasureLoad reads what the browser records of every document's load. start is that
// of the navigation, in microseconds on the machine's monotonic clock.
func (p *Page) MeasureLoad(ctx context.Context) (measured protocol.PageLoad, start float64, err error) {
	d, err := p.openMain(ctx)
	if err != nil {
		return measured, 0, err
	}
	if err := d.value(ctx, &measured, "measureLoad"); err != nil {
		return measured, 0, err
	}
	defer p.Session().Send("Performance.disable", nil)
	// Chrome lets the next call overtake this one.
	if err := p.call(ctx, "Performance.enable", nil, nil); err != nil {
		return measured, 0, err
	}
	var reply struct {
		Metrics []struct {
			Name  string
			Value float64
		}
	}
	err = p.call(ctx, "Performance.getMetrics", nil, &reply)
	for _, metric := range reply.Metrics {
		if metric.Name == "NavigationStart" {
			return measured, metric.Value * 1e6, nil
		}
	}
	return measured, 0, cmp.Or(err, errors.New("the browser did not say when the navigation started"))
}
