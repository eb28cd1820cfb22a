package toolchains_test

import (
	"fmt"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// wantRecordedQuote records a command or a page, and reads it back in the author's files and names.
func wantRecordedQuote(project *debugtest.Project, file string, target args) {
	agent := project.MCP()
	target["timeout_ms"] = debugtest.Patience.Milliseconds()
	agent.Call("record", target).WantAbsent("dropped")
	stop := project.At(file, "stop")
	stop["ask"], stop["values"] = "line", []string{"subtotal", "order.price"}
	agent.Call("recall", stop).Want("rows.0", []int{1, 21, 7})
	if file != price {
		agent.Call("recall", args{"ask": "calls", "function": "withTax"}).WantContains("tree.0", "withTax(net: 21) → 42 @src/rates.ts")
		return
	}
	agent.Call("recall", args{"ask": "calls", "function": "quote"}).WantContains("tree.0", "quote(order: #", "{price: 7, quantity: 3})", "@"+file)
}

func TestRecordingUnderNodeToolchains(t *testing.T) {
	for _, toolchain := range nodeToolchains {
		for i, node := range debugtest.Nodes(t) {
			// The oldest and the newest differ most in how they load code.
			if i > 0 && (!toolchain.everyNode || i < len(debugtest.Nodes(t))-1) {
				continue
			}
			t.Run(fmt.Sprint(toolchain.name, " on node", node.Major), func(t *testing.T) {
				project, words := toolchains(t), strings.Fields(toolchain.command)
				project.Node = node
				wantRecordedQuote(project, price, args{"command": words[0], "args": words[1:]})
			})
		}
	}
}

func TestRecordingUnderBrowserToolchains(t *testing.T) {
	debugtest.Chromium(t)
	shared := toolchains(t)
	vite := startVite(t, shared)
	for _, page := range []struct{ name, url, file string }{
		{"Vite", vite + "/", price},
		{"React", vite + "/web/react.html", "web/Basket.tsx"},
		{"Vue", vite + "/web/vue.html", "web/Basket.vue"},
		{"module worker", vite + "/web/worker.html", price},
		{"Vite's build", shared.Serve("out/vite") + "/", price},
		{"webpack", shared.Serve("out/webpack-source-map") + "/", price},
		{"webpack's eval", shared.Serve("out/webpack-eval-source-map") + "/", price},
	} {
		t.Run(page.name, func(t *testing.T) {
			wantRecordedQuote(shared.For(t), page.file, args{"url": page.url, "settle_ms": 1000})
		})
	}
}
