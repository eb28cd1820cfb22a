// Command demo plays an agent that finds the bug in testdata/demo. It talks to
// the real binary over MCP stdio, and prints each call and answer. The calls
// are scripted; the answers are live, and the conclusion is drawn from them.
//
// Usage: demo STEPGATE PROJECT
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type object = map[string]any

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: demo STEPGATE PROJECT (or run `make demo`)")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary, project string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	server := exec.Command(binary)
	server.Dir, server.Stderr = project, os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: "demo", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		return fmt.Errorf("starting stepgate: %w", err)
	}
	defer session.Close()
	return converse(ctx, agent{session})
}

func converse(ctx context.Context, a agent) error {
	const file, addLine, returnLine = "src/order.ts", 10, 12

	say("User: this order should come to 21, and the program prints 6510. I don't know where it goes wrong.")
	say("Agent: I will record one run, and ask it where that value came from.")
	if err := a.call(ctx, "record", object{"command": "node", "args": []string{"dist/main.js"}}, nil); err != nil {
		return err
	}
	var origin struct{ Steps []struct{ At, What string } }
	if err := a.call(ctx, "recall", object{"ask": "origin", "file": file, "line": returnLine, "name": "sum"}, &origin); err != nil {
		return err
	}
	if len(origin.Steps) < 2 {
		return errors.New("the value has no origin")
	}
	read, made := origin.Steps[len(origin.Steps)-2], origin.Steps[len(origin.Steps)-1]
	say(fmt.Sprintf("Agent: it goes back to %s at %s. That came from %s:\n       %s.", read.What, read.At, made.At, made.What))

	say("User: now I know where. Show me every pass through that line.")
	say("Agent: that is a trace. It edits and stops nothing, so it also works on a live server, given its pid.")
	var traced struct {
		Probes []struct{ Odd []json.RawMessage }
	}
	if err := a.call(ctx, "trace", object{"command": "node", "args": []string{"dist/main.js"}, "probes": []object{
		{"file": file, "line": addLine, "values": []string{"line.name", "line.price", "sum"}},
	}}, &traced); err != nil {
		return err
	}
	if len(traced.Probes) == 0 || len(traced.Probes[0].Odd) < 4 {
		return errors.New("the trace found nothing odd")
	}
	odd := traced.Probes[0].Odd
	say(fmt.Sprintf("Agent: on pass %s through %s:%d, the price of %s is %s. That is a string, so += joins text.\n       Convert it where the feed is parsed.",
		odd[0], file, addLine, odd[1], odd[2]))

	say("User: can you stop right there, so that we can look around?")
	var launched struct {
		Pause *struct{ Locals map[string]string }
	}
	if err := a.call(ctx, "launch_node", object{"script": "dist/main.js", "breakpoints": []object{
		{"file": file, "line": addLine, "condition": "typeof line.price !== 'number'"},
	}}, &launched); err != nil {
		return err
	}
	if launched.Pause == nil {
		return errors.New("the program did not stop at the bug")
	}
	say(fmt.Sprintf("Agent: paused, with sum at %s and line at %s.", launched.Pause.Locals["sum"], launched.Pause.Locals["line"]))
	return nil
}

func say(text string) { fmt.Printf("\n%s\n", text) }

type agent struct{ session *mcp.ClientSession }

// call prints a call and its answer, which it also decodes unless answer is nil.
func (a agent) call(ctx context.Context, tool string, arguments object, answer any) error {
	sent, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	fmt.Printf("\n  → %s %s\n", tool, sent)
	result, err := a.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return fmt.Errorf("%s: %w", tool, err)
	}
	var text string
	for _, block := range result.Content {
		if content, ok := block.(*mcp.TextContent); ok {
			text += content.Text
		}
	}
	fmt.Printf("  ← %s\n", text)
	if result.IsError {
		return fmt.Errorf("%s failed", tool)
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal([]byte(text), answer)
}
