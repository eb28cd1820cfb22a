package frameworks

import (
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

var (
	svelteTag   = pattern(`^\s*([#:/@]\w+|const\b|let\b)?`)
	svelteValue = pattern(`^.*\s(?:as|then|catch)\s`)
	svelteSlot  = pattern(`\slet:([\w$]+)(=\{)?`)
)

// svelteDeclarations reads the variables of a component's template.
func svelteDeclarations(text string) (found []declaration) {
	text = rawElement().ReplaceAllStringFunc(text, func(raw string) string { return strings.Repeat(" ", len(raw)) })
	var open []int // for each open block, where its declarations start in found
	endBlock := func(at int32) {
		for i := open[len(open)-1]; i < len(found); i++ {
			found[i].to = min(found[i].to, at)
		}
	}
	for at := int32(0); int(at) < len(text); at++ {
		if text[at] != '{' {
			continue
		}
		end := closing(text, at)
		if end == none {
			break
		}
		tag := svelteTag().FindStringSubmatch(text[at+1 : end])
		by, start := tag[1], at+1+int32(len(tag[0]))
		switch {
		case strings.HasPrefix(by, "#"):
			open = append(open, len(found))
		case strings.HasPrefix(by, ":") && len(open) > 0:
			endBlock(at)
		case strings.HasPrefix(by, "/") && len(open) > 0:
			endBlock(at)
			open = open[:len(open)-1]
		}
		from, to := sveltePatterns(by, text[start:end])
		for _, d := range declaredByPatterns(text[start:end][from:to], start+int32(from), by) {
			d.from, d.to = start+int32(from), int32(len(text))
			found = append(found, d)
		}
		if by == "#snippet" {
			name, _ := jssyntax.SkipSpace(text, int(start))
			found = append(found, declaration{name: wordAt(text, int32(name)), at: int32(name), inner: true, definition: true})
		} else {
			found = append(found, declaredByFunctions(text[start:end], start)...)
		}
		at = end
	}
	for _, match := range svelteSlot().FindAllStringSubmatchIndex(text, -1) {
		from, to := int32(match[2]), int32(match[3])
		if match[4] >= 0 {
			from, to = int32(match[5]), closing(text, int32(match[5]-1))
		}
		found = append(found, declaredByPatterns(text[from:max(from, to)], from, "let:")...)
	}
	return found
}

// sveltePatterns returns where the rest of a tag has the patterns that it declares.
func sveltePatterns(by, rest string) (from, to int) {
	flat, _ := flatten(rest)
	flat = strings.NewReplacer("\n", " ", "\r", " ").Replace(flat)
	switch by {
	case "#each", "#await":
		if from = len(svelteValue().FindString(flat)); from == 0 {
			if from = strings.LastIndexByte(flat, ','); from < 0 {
				return 0, 0
			}
		}
		if key := strings.IndexByte(flat[from:], '('); key >= 0 {
			return from, from + key
		}
		return from, len(rest)
	case ":then", ":catch", "@const", "const", "let":
		return 0, len(rest)
	case "#snippet":
		if from, to = strings.IndexByte(flat, '(')+1, strings.LastIndexByte(flat, ')'); from <= to {
			return from, to
		}
	}
	return 0, 0
}
