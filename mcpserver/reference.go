package mcpserver

import (
	"fmt"
	"reflect"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/mcpserver/internal/schema"
)

var modeNames = map[protocol.Effect]string{protocol.Observe: "read-only", protocol.Act: "read-write", protocol.RunCode: "admin"}

var needNames = []struct {
	need protocol.Needs
	name string
}{
	{protocol.NeedsBrowser, "a browser session"},
	{protocol.NeedsNode, "a Node session"},
	{protocol.NeedsRunning, "a program that has not ended"},
	{protocol.NeedsPause, "a pause"},
}

// Reference describes the tools in Markdown, with headings from the second level down.
func (set ToolSet) Reference() string {
	var page strings.Builder
	chapter := ""
	for _, tool := range set.Tools {
		if tool.chapter != chapter {
			chapter = tool.chapter
			fmt.Fprintf(&page, "\n## %s\n", chapter)
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\n%s\n", tool.Name, markdownText.Replace(tool.description), tool.conditions())
		if rows := argumentRows(tool.input()); rows != "" {
			page.WriteString("\n| argument | type | meaning |\n|---|---|---|\n" + rows)
		}
		if result := tool.resultShape(); result != "" {
			fmt.Fprintf(&page, "\nResult: %s\n", result)
		}
	}
	return page.String()
}

// Explain describes one tool in plain text.
func (set ToolSet) Explain(name string) (string, error) {
	var names []string
	for _, tool := range set.Tools {
		if names = append(names, tool.Name); tool.Name != name {
			continue
		}
		var text strings.Builder
		fmt.Fprintf(&text, "%s\n%s\n", tool.description, tool.conditions())
		if rows := arguments(tool.input(), ""); rows != nil {
			text.WriteString("\nArguments:\n")
			for _, row := range rows {
				kind := strings.NewReplacer("`, `", "|", "`", "").Replace(typeName(row.Node))
				if row.Required {
					kind += ", required"
				}
				fmt.Fprintln(&text, strings.TrimSuffix(fmt.Sprintf("  %s (%s): %s", row.Name, kind, row.Description), ": "))
			}
		}
		if result := tool.resultShape(); result != "" {
			fmt.Fprintf(&text, "\nResult: %s\n", strings.ReplaceAll(result, "`", ""))
		}
		return text.String(), nil
	}
	if names == nil {
		return "", fmt.Errorf("there is no tool %.80q", name)
	}
	return "", fmt.Errorf("there is no tool %.80q; the nearest is %q", name, schema.Nearest(name, names))
}

var markdownText = strings.NewReplacer("<", `\<`, "|", `\|`, "*", `\*`)

func (t Tool) conditions() string {
	text := "Mode: " + modeNames[t.Effect] + "."
	var needs []string
	for _, named := range needNames {
		if t.needs&named.need != 0 {
			needs = append(needs, named.name)
		}
	}
	if needs != nil {
		text += " Needs " + strings.Join(needs, " and ") + "."
	}
	return text
}

// arguments lists an object's fields and theirs, each named by its path.
func arguments(node *schema.Node, prefix string) (rows []schema.Field) {
	for _, field := range node.Fields {
		field.Name = prefix + field.Name
		rows = append(rows, field)
		if field.Type == schema.Array {
			rows = append(rows, arguments(field.Element, field.Name+"[].")...)
		} else {
			rows = append(rows, arguments(field.Node, field.Name+".")...)
		}
	}
	return rows
}

func argumentRows(node *schema.Node) (rows string) {
	for _, field := range arguments(node, "") {
		mark := ""
		if field.Required {
			mark = " (required)"
		}
		rows += fmt.Sprintf("| `%s`%s | %s | %s |\n", field.Name, mark, typeName(field.Node), markdownText.Replace(field.Description))
	}
	return rows
}

func typeName(node *schema.Node) string {
	switch {
	case node.Enum != nil:
		return "`" + strings.Join(node.Enum, "`, `") + "`"
	case node.OneOrMany:
		return typeName(node.Element) + ", or a list"
	case node.Type == schema.Array:
		return "list of " + typeName(node.Element)
	case node.Type == "":
		return "any"
	default:
		return node.Type
	}
}

func (t Tool) resultShape() string {
	switch {
	case t.word != "":
		return "the word `" + t.word + "`"
	case t.output == nil:
		return ""
	case isList(t.output):
		return "`" + shapeOf(t.output.Field(0).Type, 1) + "`"
	default:
		return "`" + shapeOf(t.output, 2) + "`"
	}
}

// shapeOf names the fields of a result, so many levels deep. It is empty for a scalar.
func shapeOf(t reflect.Type, levels int) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return shapeOf(t.Elem(), levels)
	case t.Kind() == reflect.Slice:
		if element := shapeOf(t.Elem(), levels); element != "" {
			return "[" + element + "]"
		}
	case t.Kind() == reflect.Struct && levels > 0 && t != reflect.TypeFor[protocol.Pause]():
		return "{" + strings.Join(resultFields(t, levels, false), ", ") + "}"
	}
	return ""
}

func resultFields(t reflect.Type, levels int, optional bool) (fields []string) {
	for member := range t.Fields() {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		switch {
		case name == "" && member.Anonymous && member.Type.Kind() == reflect.Pointer:
			fields = append(fields, resultFields(member.Type.Elem(), levels, true)...)
		case name == "" && member.Anonymous:
			fields = append(fields, resultFields(member.Type, levels, optional)...)
		case name != "" && name != "-":
			if optional || strings.Contains(options, "omit") {
				name += "?"
			}
			if inner := shapeOf(member.Type, levels-1); inner != "" {
				name += ": " + inner
			}
			fields = append(fields, name)
		}
	}
	return fields
}
