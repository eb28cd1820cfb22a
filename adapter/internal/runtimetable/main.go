// Runtimetable writes the table in docs/runtimes.md from what the hosts declare.
package main

//go:generate go run .

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/host/bun"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/host/deno"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/host/workerd"
)

const pagePath = "../../../docs/runtimes.md"

var runtimes = []ability.Runtime{
	node.Runtime,
	bun.Runtime,
	deno.Runtime,
	workerd.Runtime,
	chrome.Runtime,
}

func table() string {
	var text strings.Builder
	row := func(first string, cell func(ability.Runtime) string) {
		fmt.Fprintf(&text, "| %s |", first)
		for _, runtime := range runtimes {
			fmt.Fprintf(&text, " %s |", cell(runtime))
		}
		text.WriteString("\n")
	}
	row("it can", func(r ability.Runtime) string { return r.Name })
	row("---", func(ability.Runtime) string { return "---" })
	for _, a := range ability.All {
		row(string(a), func(r ability.Runtime) string {
			switch {
			case !r.Can(a):
				return "no"
			case r.Partly[a] != "":
				return r.Partly[a]
			}
			return "yes"
		})
	}
	return text.String()
}

var generated = regexp.MustCompile(`(?m)^\| it can \|.*\n(\|.*\n)*`)

// withTable returns the page with an up-to-date table.
func withTable(page string) string { return generated.ReplaceAllLiteralString(page, table()) }

func main() {
	page, err := os.ReadFile(pagePath)
	if err == nil {
		err = os.WriteFile(pagePath, []byte(withTable(string(page))), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
