package browser

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// key is a key of a US keyboard, as a KeyboardEvent describes it.
type key struct {
	name, code string
	keyCode    int
	// text is what the key types. Without it Enter submits no form.
	text string
	// modifier is the key's bit in CDP's modifiers.
	modifier int
}

const (
	altBit = 1 << iota
	controlBit
	metaBit
	shiftBit
)

// leftSide is the location of a key such as ShiftLeft.
const leftSide = 1

// namedKeys holds the keys that have a name, by that name in lower case.
var namedKeys = sync.OnceValue(func() map[string]key {
	keys := map[string]key{
		"enter":   {name: "Enter", code: "Enter", keyCode: 13, text: "\r"},
		"space":   {name: " ", code: "Space", keyCode: 32, text: " "},
		"shift":   {name: "Shift", code: "ShiftLeft", keyCode: 16, modifier: shiftBit},
		"control": {name: "Control", code: "ControlLeft", keyCode: 17, modifier: controlBit},
		"alt":     {name: "Alt", code: "AltLeft", keyCode: 18, modifier: altBit},
		"meta":    {name: "Meta", code: "MetaLeft", keyCode: 91, modifier: metaBit},
	}
	plain := map[string]int{
		"Backspace": 8, "Tab": 9, "Pause": 19, "CapsLock": 20, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "ContextMenu": 93,
	}
	for n := 1; n <= 12; n++ {
		plain[fmt.Sprint("F", n)] = 111 + n
	}
	for name, keyCode := range plain {
		keys[strings.ToLower(name)] = key{name: name, code: name, keyCode: keyCode}
	}
	for alias, name := range map[string]string{
		" ": "space", "return": "enter", "esc": "escape", "del": "delete", "ctrl": "control", "cmd": "meta", "option": "alt",
		"left": "arrowleft", "up": "arrowup", "right": "arrowright", "down": "arrowdown",
	} {
		keys[alias] = keys[name]
	}
	return keys
})

// marks are the keys of punctuation. Each text has what the key types alone, then with Shift.
var marks = []key{
	{text: ";:", code: "Semicolon", keyCode: 186}, {text: "=+", code: "Equal", keyCode: 187},
	{text: ",<", code: "Comma", keyCode: 188}, {text: "-_", code: "Minus", keyCode: 189},
	{text: ".>", code: "Period", keyCode: 190}, {text: "/?", code: "Slash", keyCode: 191},
	{text: "`~", code: "Backquote", keyCode: 192}, {text: "[{", code: "BracketLeft", keyCode: 219},
	{text: `\|`, code: "Backslash", keyCode: 220}, {text: "]}", code: "BracketRight", keyCode: 221},
	{text: `'"`, code: "Quote", keyCode: 222},
}

// characterKey returns the key that has a character on it, as it is with or without Shift held.
func characterKey(character rune, shift bool) (k key) {
	const digits, aboveDigits = "0123456789", ")!@#$%^&*("
	shifted := unicode.ToUpper(character)
	if shifted >= 'A' && shifted <= 'Z' {
		k.code, k.keyCode = "Key"+string(shifted), int(shifted)
	}
	if digit := max(strings.IndexRune(digits, character), strings.IndexRune(aboveDigits, character)); digit >= 0 {
		k.code, k.keyCode, shifted = fmt.Sprint("Digit", digit), '0'+digit, rune(aboveDigits[digit])
	}
	for _, mark := range marks {
		if strings.ContainsRune(mark.text, character) {
			k, shifted = mark, rune(mark.text[1])
		}
	}
	if shift {
		character = shifted
	}
	k.name, k.text = string(character), string(character)
	return k
}

// parseChord reads a key with any modifiers before it, such as "Control+Shift+a".
func parseChord(chord string) ([]key, error) {
	var keys []key
	for rest := chord; ; {
		name, after, _ := strings.Cut(rest, "+")
		if modifier := namedKeys()[strings.ToLower(name)]; modifier.modifier != 0 && after != "" {
			keys, rest = append(keys, modifier), after
			continue
		}
		if named, ok := namedKeys()[strings.ToLower(rest)]; ok {
			return append(keys, named), nil
		}
		if utf8.RuneCountInString(rest) != 1 {
			return nil, protocol.Errorf(protocol.CodeInvalidArg,
				"%q is not a key. Give one character or a name such as Enter, Tab, Escape or ArrowDown, "+
					"with Control+, Shift+, Alt+ or Meta+ before it if needed. type_text types text", chord)
		}
		shift := slices.ContainsFunc(keys, func(k key) bool { return k.modifier == shiftBit })
		character, _ := utf8.DecodeRuneInString(rest)
		return append(keys, characterKey(character, shift)), nil
	}
}

// macCommands are the shortcuts that macOS handles outside the page, so that the key alone does nothing.
var macCommands = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyV": "paste", "KeyX": "cut", "KeyZ": "undo"}

// keyEvents returns the events of pressing keys in order and releasing them in reverse.
func keyEvents(keys []key) []cdp.Params {
	var downs, ups []cdp.Params
	held := 0
	for _, k := range keys {
		up := cdp.Params{"type": "keyUp", "key": k.name, "code": k.code, "windowsVirtualKeyCode": k.keyCode, "modifiers": held}
		if k.modifier != 0 {
			up["location"] = leftSide
		}
		held |= k.modifier
		down := maps.Clone(up)
		down["type"], down["modifiers"] = "rawKeyDown", held
		if k.text != "" && held&^shiftBit == 0 {
			down["type"], down["text"] = "keyDown", k.text
		}
		if command, ok := macCommands[k.code]; ok && held == metaBit {
			down["commands"] = []string{command}
		}
		downs, ups = append(downs, down), append(ups, up)
	}
	slices.Reverse(ups)
	return append(downs, ups...)
}

func (p *Page) press(ctx context.Context, keys ...key) error {
	events := keyEvents(keys)
	for i, event := range events {
		if err := p.dispatch(ctx, "Input.dispatchKeyEvent", event); err != nil {
			for _, up := range events[max(i+1, len(keys)):] {
				p.Session().Send("Input.dispatchKeyEvent", up)
			}
			return unlessClosedBy(i >= len(keys)-1, err)
		}
	}
	return nil
}

// PressKey plans a key press in whatever has the focus.
func (p *Page) PressKey(ctx context.Context, args protocol.PressKeyArgs) (Action[protocol.Pressed], error) {
	action := Action[protocol.Pressed]{Page: p, Result: protocol.Pressed{Pressed: args.Key}}
	keys, err := parseChord(args.Key)
	if err != nil {
		return action, err
	}
	action.Do = func(ctx context.Context) error {
		return p.inTurn(ctx, func(ctx context.Context) error { return p.press(ctx, keys...) })
	}
	action.URL, err = afresh(ctx, func() (string, error) { return p.focusedURL(ctx) })
	return action, err
}

// focusedURL returns the address of the document that keys go to, which may be an iframe's.
func (p *Page) focusedURL(ctx context.Context) (string, error) {
	frames, err := p.frames(ctx)
	if err != nil {
		return "", err
	}
	for current := frames[0]; ; {
		inner, err := p.focusedFrame(ctx, current)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(frames, func(f frame) bool { return f.ID == inner }); i >= 0 {
			current = frames[i]
		} else if child := p.pages.find(func(p *Page) bool { return inner != "" && p.target.ChromeID == inner }); child != nil {
			return child.focusedURL(ctx)
		} else {
			return current.URL + current.URLFragment, nil
		}
	}
}

// focusedFrame returns the id of the iframe that has the focus in a frame, if one has.
func (p *Page) focusedFrame(ctx context.Context, f frame) (string, error) {
	d, err := p.open(ctx, f)
	if err != nil {
		return "", err
	}
	defer d.close()
	iframe, err := d.object(ctx, "focusedFrame")
	if err != nil || iframe == "" {
		return "", err
	}
	described, err := element{document: d, id: iframe}.describe(ctx)
	return described.FrameID, err
}

// TypeText plans to focus an element and insert text at its caret.
func (p *Page) TypeText(ctx context.Context, args protocol.TypeTextArgs) (Action[protocol.Typed], error) {
	return plan(ctx, p, args.Element, func(e element) (typed protocol.Typed, deed func(context.Context) error, err error) {
		typed.Typed = scriptLength(args.Text)
		if typed.Into, err = e.selector(ctx, args.Element); err != nil {
			return typed, nil, err
		}
		return typed, func(ctx context.Context) error {
			var focused bool
			switch err := e.perform(ctx, &focused, "focusForTyping", e.id, args.ClearFirst); {
			case err != nil:
				return err
			case !focused:
				return protocol.Errorf(protocol.CodeNotInteractable,
					"%s did not keep the focus, so nothing was typed. A modal dialog may be in the way", typed.Into)
			case args.Text != "":
				return e.page.dispatch(ctx, "Input.insertText", cdp.Params{"text": args.Text})
			case args.ClearFirst:
				return e.page.press(ctx, namedKeys()["delete"])
			}
			return nil
		}, e.value(ctx, nil, "planTyping", e.id)
	})
}
