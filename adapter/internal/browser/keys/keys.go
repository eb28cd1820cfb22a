// Package keys reads the names of keys, and gives the events that a US keyboard sends for them.
package keys

import (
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

// Key is a key of a US keyboard, as a KeyboardEvent describes it.
type Key struct {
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
var namedKeys = sync.OnceValue(func() map[string]Key {
	keys := map[string]Key{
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
		keys[strings.ToLower(name)] = Key{name: name, code: name, keyCode: keyCode}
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
var marks = []Key{
	{text: ";:", code: "Semicolon", keyCode: 186}, {text: "=+", code: "Equal", keyCode: 187},
	{text: ",<", code: "Comma", keyCode: 188}, {text: "-_", code: "Minus", keyCode: 189},
	{text: ".>", code: "Period", keyCode: 190}, {text: "/?", code: "Slash", keyCode: 191},
	{text: "`~", code: "Backquote", keyCode: 192}, {text: "[{", code: "BracketLeft", keyCode: 219},
	{text: `\|`, code: "Backslash", keyCode: 220}, {text: "]}", code: "BracketRight", keyCode: 221},
	{text: `'"`, code: "Quote", keyCode: 222},
}

// characterKey returns the key that has a character on it, as it is with or without Shift held.
func characterKey(character rune, shift bool) (k Key) {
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

// ParseChord reads a key with any modifiers before it, such as "Control+Shift+a".
func ParseChord(chord string) ([]Key, error) {
	var keys []Key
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
		shift := slices.ContainsFunc(keys, func(k Key) bool { return k.modifier == shiftBit })
		character, _ := utf8.DecodeRuneInString(rest)
		return append(keys, characterKey(character, shift)), nil
	}
}

// ParseModifiers reads names such as "Shift".
func ParseModifiers(names []string) (keys []Key, err error) {
	for _, name := range names {
		key := namedKeys()[strings.ToLower(name)]
		if key.modifier == 0 {
			return nil, protocol.Errorf(protocol.CodeInvalidArg, "%.40q is not a modifier. Give Shift, Control, Alt or Meta", name)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// Delete returns the key of that name.
func Delete() Key { return namedKeys()["delete"] }

// macCommands are the shortcuts that macOS handles outside the page, so that the key alone does nothing.
var macCommands = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyV": "paste", "KeyX": "cut", "KeyZ": "undo"}

// Events returns the events of pressing keys in order and of releasing them in reverse, and the modifiers that are held in between.
func Events(keys []Key) (downs, ups []cdp.Params, held int) {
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
	return downs, ups, held
}
