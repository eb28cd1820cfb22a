package disguise

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// Deno and Bun write stacks in native code, where no handler has a say, and apply
// the map that a script names. So there an edited script gets a map of its own.

//go:embed messages.js
var messagesSource string

// MappedRuntime takes the place of Runtime in such a realm, and leaves its stacks alone. Runtime then does nothing there.
var MappedRuntime = func() string {
	const stacks = "function keepStacks(){return{announce:()=>true,isMain:false}}"
	marks, _ := json.Marshal(map[string]string{"name": Global, "opening": opening, "closing": closing, "replaces": replaces}) //nolint:errchkjson // Strings always encode.
	return fmt.Sprintf("(function(scope,marks){'use strict';%s\nreturn disguise(scope,marks)&&keepMessages(scope,marks)})(globalThis,%s)", disguiseSource+messagesSource+stacks, marks)
}()

// OwnMap returns a map that leads each token of a text to itself, in a source of that name.
func OwnMap(name, text string) *sourcemaps.Map {
	tokens, _ := jssyntax.Tokenize(text, jssyntax.JavaScript) // Those before a fault still serve.
	mappings := make([]sourcemaps.Mapping, len(tokens))
	var at sourcemaps.Position
	read := int32(0)
	for i, token := range tokens {
		at, read = after(at, text[read:token.Start]), token.Start
		mappings[i] = sourcemaps.Mapping{Generated: at, Original: at}
	}
	return sourcemaps.New(name, text, mappings)
}

// after returns the place at the end of a text that starts at another.
func after(at sourcemaps.Position, text string) sourcemaps.Position {
	start := 0
	for i, c := range text {
		if strings.ContainsRune(lineBreaks, c) && !strings.HasPrefix(text[i:], "\r\n") {
			at, start = sourcemaps.Position{Line: at.Line + 1}, i+len(string(c))
		}
	}
	at.Column += Units(text[start:])
	return at
}

// MapURL returns a data: URL with the map of an edited text, given that of the original. The text is to move down by some lines.
func MapURL(original *sourcemaps.Map, text string, edits instrument.Edits, down int) string {
	out := struct {
		Version  int       `json:"version"`
		Sources  []string  `json:"sources"`
		Contents []*string `json:"sourcesContent"`
		Names    []string  `json:"names"`
		Mappings string    `json:"mappings"`
	}{Version: 3, Names: []string{}}
	for i, source := range original.Sources() {
		out.Sources, out.Contents = append(out.Sources, source.Ref), append(out.Contents, nil)
		if content, known := original.Content(i); known {
			out.Contents[i] = &content
		}
	}
	table := NewTable(text, edits)
	var encoded []byte
	var last sourcemaps.Mapping
	for m := range original.Mappings(sourcemaps.Position{}, sourcemaps.Position{Line: math.MaxInt32}) {
		if m.Source < 0 {
			continue
		}
		// Code that is added before a token counts as that token.
		if at := m.Generated; at.Column > 0 {
			m.Generated.Column = table.Edited(sourcemaps.Position{Line: at.Line, Column: at.Column - 1}).Column + 1
		}
		if m.Generated.Line += down; m.Generated.Line > last.Generated.Line {
			encoded, last.Generated.Column = append(encoded, slices.Repeat([]byte{';'}, m.Generated.Line-last.Generated.Line)...), 0
		} else if len(encoded) > 0 {
			encoded = append(encoded, ',')
		}
		for _, step := range [...]int{m.Generated.Column - last.Generated.Column, m.Source - last.Source, m.Original.Line - last.Original.Line, m.Original.Column - last.Original.Column} {
			encoded = appendVLQ(encoded, step)
		}
		last = m
	}
	out.Mappings = string(encoded)
	data, _ := json.Marshal(out) //nolint:errchkjson // Strings always encode.
	return "data:application/json;base64," + base64.StdEncoding.EncodeToString(data)
}

func appendVLQ(out []byte, number int) []byte {
	const digits, more = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 32
	rest := number << 1
	if number < 0 {
		rest = -number<<1 | 1
	}
	for ; rest >= more; rest /= more {
		out = append(out, digits[more+rest%more])
	}
	return append(out, digits[rest])
}
