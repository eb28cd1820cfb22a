// Package emulation makes a session's pages meet another screen, locale, network or
// processor, for as long as the clients that asked for it stay.
package emulation

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

const (
	maxSidePixels  = 10_000
	maxLatencyMS   = 60_000
	maxCPUSlowdown = 20
	// phoneWidth and phoneHeight are those of a mobile device whose size is not given.
	phoneWidth, phoneHeight = 390, 844
)

// Emulator is safe for concurrent use. Its zero value has no targets, and emulates nothing.
type Emulator struct {
	// mu also keeps the calls in the order of the changes.
	mu      sync.Mutex
	targets []target
	// layers holds what each client has asked for. The last to have asked wins.
	layers []layer
}

type target struct {
	session *cdp.Session
	// kind is Chrome's type of target.
	kind string
}

type layer struct {
	owner  any
	wanted protocol.Emulation
}

// over returns top with the fields that it leaves out taken from below.
func over(top, below protocol.Emulation) protocol.Emulation {
	return protocol.Emulation{
		Width: cmp.Or(top.Width, below.Width), Height: cmp.Or(top.Height, below.Height), Mobile: cmp.Or(top.Mobile, below.Mobile),
		ColorScheme: cmp.Or(top.ColorScheme, below.ColorScheme), Locale: cmp.Or(top.Locale, below.Locale), Timezone: cmp.Or(top.Timezone, below.Timezone),
		Offline: cmp.Or(top.Offline, below.Offline), LatencyMS: cmp.Or(top.LatencyMS, below.LatencyMS), CPUSlowdown: cmp.Or(top.CPUSlowdown, below.CPUSlowdown),
	}
}

func flatten(layers []layer) (all protocol.Emulation) {
	for _, l := range layers {
		all = over(l.wanted, all)
	}
	return all
}

func value[T any](field *T) (orZero T) {
	if field == nil {
		return orZero
	}
	return *field
}

type call struct {
	method string
	params cdp.Params
}

// calls returns all that makes a kind of target emulate e. Each setting has the same place in the list for any e.
func calls(e protocol.Emulation, kind string) []call {
	all := []call{{"Network.emulateNetworkConditions", cdp.Params{
		"offline": value(e.Offline), "latency": value(e.LatencyMS), "downloadThroughput": -1, "uploadThroughput": -1,
	}}}
	if kind != "page" && kind != "iframe" {
		return all
	}
	all = append(all,
		call{"Emulation.setEmulatedMedia", cdp.Params{"features": []cdp.Params{{"name": "prefers-color-scheme", "value": value(e.ColorScheme)}}}},
		call{"Emulation.setLocaleOverride", cdp.Params{"locale": value(e.Locale)}},
		call{"Emulation.setUserAgentOverride", cdp.Params{"userAgent": "", "acceptLanguage": value(e.Locale)}},
		call{"Emulation.setTimezoneOverride", cdp.Params{"timezoneId": value(e.Timezone)}},
		call{"Emulation.setCPUThrottlingRate", cdp.Params{"rate": max(value(e.CPUSlowdown), 1)}},
	)
	if kind != "page" {
		return all
	}
	screen := call{method: "Emulation.clearDeviceMetricsOverride"}
	width, height, mobile := value(e.Width), value(e.Height), value(e.Mobile)
	if mobile {
		width, height = cmp.Or(width, phoneWidth), cmp.Or(height, phoneHeight)
	}
	if width+height > 0 {
		screen = call{"Emulation.setDeviceMetricsOverride", cdp.Params{"width": width, "height": height, "mobile": mobile, "deviceScaleFactor": 0}}
	}
	return append(all, screen, call{"Emulation.setTouchEmulationEnabled", cdp.Params{"enabled": mobile}})
}

// change sends the calls that differ.
func (t target) change(from, to protocol.Emulation) (replies []*cdp.Reply) {
	if old, zone := value(from.Timezone), value(to.Timezone); old != "" && zone != "" && zone != old {
		// Chrome checks a time zone only where none is set, and otherwise keeps the old one without a word.
		between := from
		between.Timezone = nil
		t.change(from, between)
	}
	before := calls(from, t.kind)
	for i, c := range calls(to, t.kind) {
		if !reflect.DeepEqual(c, before[i]) {
			replies = append(replies, t.session.Send(c.method, c.params))
		}
	}
	return replies
}

// Add makes a new target emulate what the others do. It does not block.
func (e *Emulator) Add(session *cdp.Session, kind string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	added := target{session, kind}
	e.targets = append(slices.DeleteFunc(e.targets, func(t target) bool { return t.session.Ended() }), added)
	added.change(protocol.Emulation{}, flatten(e.layers))
}

// with returns the layers as they are after a request of an owner's. It needs mu.
func (e *Emulator) with(owner any, args protocol.EmulateArgs) (layers []layer) {
	wanted := args.Emulation
	for _, l := range e.layers {
		if l.owner != owner {
			layers = append(layers, l)
		} else if !args.Clear {
			wanted = over(wanted, l.wanted)
		}
	}
	if wanted == (protocol.Emulation{}) {
		return layers
	}
	return append(layers, layer{owner, wanted})
}

// apply returns the replies of one session. It needs mu.
func (e *Emulator) apply(layers []layer, of *cdp.Session) (replies []*cdp.Reply) {
	from, to := flatten(e.layers), flatten(layers)
	e.layers = layers
	for _, t := range e.targets {
		if sent := t.change(from, to); t.session == of {
			replies = sent
		}
	}
	return replies
}

var localePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*)?$`) })

// Plan checks a request, and returns what will be in force after it.
func (e *Emulator) Plan(owner any, args protocol.EmulateArgs) (protocol.Emulation, error) {
	within := func(number, limit int) bool { return number >= 0 && number <= limit }
	var err error
	switch slowdown := value(args.CPUSlowdown); {
	case !within(value(args.Width), maxSidePixels) || !within(value(args.Height), maxSidePixels):
		err = protocol.Errorf(protocol.CodeInvalidArg, "width and height go up to %d pixels", maxSidePixels)
	case !within(value(args.LatencyMS), maxLatencyMS):
		err = protocol.Errorf(protocol.CodeInvalidArg, "latency_ms goes up to %d", maxLatencyMS)
	case slowdown != 0 && (slowdown < 1 || slowdown > maxCPUSlowdown):
		err = protocol.Errorf(protocol.CodeInvalidArg, "cpu_slowdown is a factor from 1 to %d", maxCPUSlowdown)
	case !slices.Contains([]string{"", "light", "dark"}, value(args.ColorScheme)):
		err = protocol.Errorf(protocol.CodeInvalidArg, "color_scheme is light or dark")
	case !localePattern().MatchString(value(args.Locale)):
		err = protocol.Errorf(protocol.CodeInvalidArg, "%.40q is no locale. Give one such as de-DE", *args.Locale)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return flatten(e.with(owner, args)), err
}

// Set carries out a request that Plan has passed, and waits for one page. If that refuses a setting, none is changed.
// The others are not waited for: one that shares the page's process refuses a second locale, and has it all the same.
func (e *Emulator) Set(ctx context.Context, page *cdp.Session, owner any, args protocol.EmulateArgs) error {
	e.mu.Lock()
	var before protocol.Emulation
	if at := slices.IndexFunc(e.layers, func(l layer) bool { return l.owner == owner }); at >= 0 {
		before = e.layers[at].wanted
	}
	replies := e.apply(e.with(owner, args), page)
	e.mu.Unlock()
	err := cdp.WaitAll(ctx, replies...)
	refused, ok := errors.AsType[*backend.Refusal](err)
	if !ok {
		return err
	}
	e.undo(owner, before)
	if zone := value(args.Timezone); zone != "" {
		return protocol.Errorf(protocol.CodeInvalidArg, "nothing was changed, since the browser refused: %s. timezone was %.60q; give one such as Europe/Paris", refused.Message, zone)
	}
	return protocol.Errorf(protocol.CodeInvalidArg, "nothing was changed, since the browser refused: %s. Leave that setting out", refused.Message)
}

func (e *Emulator) undo(owner any, to protocol.Emulation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.apply(e.with(owner, protocol.EmulateArgs{Emulation: to, Clear: true}), nil)
}

// Disown undoes what an owner has asked for. It does not wait.
func (e *Emulator) Disown(owner any) { e.undo(owner, protocol.Emulation{}) }
