package editor

import (
	"context"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/session"
)

const maxCompletions = 1000

// beingTyped matches the end of an unfinished expression: an object, if any, and the start of a name.
var beingTyped = regexp.MustCompile(`(?:(` + chainPattern + `)\??\.)?(` + invoke.NamePattern + `)?$`)

// completions gives its items no start, which the protocol counts as the client
// counts columns and nvim-dap from 0. Editors then replace the word that is being typed.
func (e *editor) completions(ctx context.Context, r *dispatch.Request, args dap.CompletionsArguments) (dap.CompletionsResponseBody, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	body := dap.CompletionsResponseBody{Targets: []dap.CompletionItem{}}
	t, frame, err := placeOf(r, args.FrameId)
	if err != nil {
		return body, err
	}
	object, prefix, ok := e.speaks().beingCompleted(args)
	if !ok {
		return body, nil
	}

	kind, where := dap.CompletionItemType("property"), frameReferent(t, frame).Where()
	var names []string
	switch {
	case object == "":
		kind, object = "variable", "globalThis"
		names = scopeNames(ctx, frame)
	case frame != nil:
		object, _ = frame.Rewrite(ctx, object)
	}
	properties, _ := t.Realm.Names(ctx, where, object)
	seen := map[string]bool{}
	for _, name := range append(names, properties...) {
		if completes(name, prefix) && !seen[name] && !strings.HasPrefix(name, engine.GlobalPrefix) && len(body.Targets) < maxCompletions {
			seen[name] = true
			body.Targets = append(body.Targets, dap.CompletionItem{Label: name, Type: kind})
		}
	}
	return body, nil
}

// beingCompleted returns the object before the cursor, if any, and the start of a name. It reports false
// for the members of a call's result, which cannot be known without making the call.
func (d dialect) beingCompleted(args dap.CompletionsArguments) (object, prefix string, ok bool) {
	at := d.position(args.Line, &args.Column)
	lines := strings.Split(args.Text, "\n")
	units := utf16.Encode([]rune(lines[min(at.Line, len(lines)-1)]))
	text := string(utf16.Decode(units[:min(at.Column, len(units))]))
	typed := beingTyped.FindStringSubmatch(text)
	before := strings.TrimSuffix(text, typed[0])
	return typed[1], typed[2], !strings.HasSuffix(before, ".") || strings.HasSuffix(before, "...")
}

func completes(name, prefix string) bool {
	return strings.HasPrefix(name, prefix) && identifier.MatchString(name)
}

func scopeNames(ctx context.Context, frame *engine.Frame) []string {
	if frame == nil {
		return nil
	}
	var names []string
	for _, scope := range frame.Scopes() {
		if scope.Type != "global" {
			listing, _ := scope.Variables(ctx, 0, maxVariables)
			for _, item := range listing.Items {
				names = append(names, item.Name)
			}
		}
	}
	return append(names, frame.MappedNames(ctx)...)
}
