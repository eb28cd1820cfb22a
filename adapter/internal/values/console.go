package values

import (
	"strings"

	"stepgate/adapter/internal/backend"
)

// ConsoleText writes the arguments of a console call, joined by spaces: strings
// bare, errors with their stack, the rest as previews. A leading string may hold
// format specifiers. The caller bounds the result.
func ConsoleText(args []*backend.Value) string {
	var parts []string
	if len(args) > 1 && args[0] != nil && args[0].Type == "string" {
		var text string
		text, args = format(stringOf(args[0]), args[1:])
		parts = append(parts, text)
	}
	for _, argument := range args {
		parts = append(parts, consoleArgument(argument))
	}
	return strings.Join(parts, " ")
}

func consoleArgument(argument *backend.Value) string {
	switch {
	case argument != nil && argument.Type == "string":
		return stringOf(argument)
	case argument != nil && argument.Subtype == "error":
		return ErrorText(argument)
	default:
		return Preview(argument)
	}
}

// format fills in specifiers, and returns the arguments that are left. V8 has
// already turned those for %d, %i and %f into numbers.
func format(pattern string, args []*backend.Value) (string, []*backend.Value) {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(pattern, "%")
		text.WriteString(before)
		if !found {
			return text.String(), args
		}
		switch pattern = after; {
		case strings.HasPrefix(after, "%"):
			text.WriteByte('%')
			pattern = after[1:]
		case after == "" || len(args) == 0 || !strings.ContainsRune("sdifoOjc", rune(after[0])):
			text.WriteByte('%')
		default:
			switch after[0] {
			case 'c': // A style.
			case 'o', 'O', 'j':
				text.WriteString(Preview(args[0]))
			default:
				text.WriteString(consoleArgument(args[0]))
			}
			pattern, args = after[1:], args[1:]
		}
	}
}
