package debugtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// SessionsDir returns the folder in which the project's stepgate processes find each other, and no others.
func (p *Project) SessionsDir() string { return filepath.Join(filepath.Dir(p.Temp), "sessions") }

// checkedTranscript returns a file for a process's DAP messages, those between
// its own parts included. They are held to the protocol once the process has
// been cleaned up. A benchmark gets none.
func (p *Project) checkedTranscript() string {
	if _, measuring := p.t.(*testing.B); measuring {
		return ""
	}
	file, err := os.CreateTemp(filepath.Dir(p.Temp), "dap-*.jsonl")
	must(p.t, errors.Join(err, file.Close()))
	// A test may run stepgate as another user.
	must(p.t, os.Chmod(file.Name(), 0o666))
	p.t.Cleanup(func() {
		transcript, err := os.ReadFile(file.Name())
		if err == nil {
			err = CheckTranscript(transcript)
		}
		if err != nil {
			p.t.Errorf("stepgate broke the Debug Adapter Protocol: %v", err)
		}
	})
	return file.Name()
}

// CheckTranscript returns the first of the adapter's messages that breaks the
// protocol's rules on order, types or required fields.
func CheckTranscript(transcript []byte) error {
	if len(transcript) == 0 {
		return nil
	}
	types, err := protocolSchema()
	if err != nil {
		return err
	}
	conversations := map[string]*conversation{}
	for line := range bytes.Lines(transcript) {
		var entry struct {
			Connection, From string
			Message          map[string]any
		}
		// A process that is killed may leave half a line.
		if !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return fmt.Errorf("%w in %.500s", err, line)
		}
		c := conversations[entry.Connection]
		if c == nil {
			c = &conversation{open: map[any][]map[string]any{}, state: map[fact]bool{}}
			conversations[entry.Connection] = c
		}
		if entry.From == "client" {
			c.hear(entry.Message)
			continue
		}
		if err = types.checkMessage(entry.Message); err == nil {
			err = c.follow(entry.Message)
		}
		if err != nil {
			return fmt.Errorf("%w: %.1000s", err, line)
		}
	}
	return nil
}

// conversation is what has been said on one connection.
type conversation struct {
	lastSeq float64
	// open holds unanswered requests by their seq, which a careless client may repeat.
	open  map[any][]map[string]any
	state map[fact]bool
	// client holds the arguments of initialize.
	client map[string]any
}

// fact is something that holds now, such as that the thread with an id is stopped.
type fact struct {
	what string
	id   any
}

func object(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func (c *conversation) hear(message map[string]any) {
	if message["type"] != "request" {
		return
	}
	seq, _ := message["seq"].(float64)
	c.open[seq] = append(c.open[seq], message)
	c.state[fact{"asked", fmt.Sprint(message["command"])}] = true
	if message["command"] == "initialize" {
		c.client = object(message["arguments"])
	}
}

// change records a fact, and reports whether that was news.
func (c *conversation) change(what string, id any, holds bool) bool {
	was := c.state[fact{what, id}]
	c.state[fact{what, id}] = holds
	return was != holds
}

func require(holds bool, rule string) error {
	if holds {
		return nil
	}
	return errors.New(rule)
}

func (c *conversation) follow(message map[string]any) error {
	c.lastSeq++
	if message["seq"] != c.lastSeq {
		return errors.New("seq must count up from 1")
	}
	if message["type"] == "response" {
		return c.followResponse(message)
	}
	if c.state[fact{"asked", "initialize"}] && !c.state[fact{"answered", "initialize"}] && message["event"] != "output" {
		return errors.New("the response to initialize must come first")
	}
	if message["type"] == "request" {
		return require(message["command"] != "runInTerminal" || c.client["supportsRunInTerminalRequest"] == true, "the client has no terminal")
	}
	return c.followEvent(fmt.Sprint(message["event"]), object(message["body"]))
}

func (c *conversation) followResponse(response map[string]any) error {
	seq, command := response["request_seq"], fmt.Sprint(response["command"])
	at := slices.IndexFunc(c.open[seq], func(request map[string]any) bool { return request["command"] == response["command"] })
	if at < 0 {
		return errors.New("a response must answer an open request, once")
	}
	arguments := object(c.open[seq][at]["arguments"])
	c.open[seq] = slices.Delete(c.open[seq], at, at+1)
	c.state[fact{"answered", command}] = true
	if response["success"] == false {
		return require(response["message"] != nil, "a failure must have a message")
	}
	switch command {
	case "launch", "attach", "restart":
		c.change("terminated", nil, false)
	case "continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue":
		c.change("stopped", arguments["threadId"], false)
	case "setBreakpoints", "setFunctionBreakpoints", "setDataBreakpoints":
		answered, _ := object(response["body"])["breakpoints"].([]any)
		for _, breakpoint := range answered {
			c.change("breakpoint", object(breakpoint)["id"], true)
		}
		asked, given := arguments["breakpoints"].([]any)
		return require(!given || len(asked) == len(answered), "each breakpoint must get one answer")
	}
	return nil
}

func (c *conversation) followEvent(name string, body map[string]any) error {
	thread := body["threadId"]
	switch name {
	case "initialized":
		return require(c.state[fact{"answered", "initialize"}], "initialized must follow the response to initialize")
	case "thread":
		c.change("stopped", thread, false)
		return require(c.change("thread", thread, body["reason"] == "started"), "a thread must start once, and then exit once")
	case "stopped":
		hits, _ := body["hitBreakpointIds"].([]any)
		return errors.Join(
			require(c.state[fact{"answered", "configurationDone"}], "no stop may come before configurationDone is answered"),
			require(c.state[fact{"answered", "launch"}] || c.state[fact{"answered", "attach"}], "no stop may come before launch or attach is answered"),
			require(c.state[fact{"thread", thread}], "only a thread that has started can stop"),
			require(c.change("stopped", thread, true), "a stop must follow the response or event that let its thread run"),
			require(!slices.ContainsFunc(hits, func(id any) bool { return !c.state[fact{"breakpoint", id}] }), "a hit must name the client's own breakpoints"),
		)
	case "continued":
		c.change("stopped", thread, false)
		return require(c.state[fact{"thread", thread}], "only a thread that has started can continue")
	case "breakpoint":
		return require(c.state[fact{"breakpoint", object(body["breakpoint"])["id"]}], "a breakpoint event must follow the response that gave its id")
	case "exited":
		return require(!c.state[fact{what: "terminated"}], "exited must come before terminated")
	case "terminated":
		return require(c.change("terminated", nil, true), "a session must terminate once")
	case "progressStart", "progressEnd":
		return errors.Join(
			require(c.client["supportsProgressReporting"] == true, "the client takes no progress"),
			require(c.change("progress", body["progressId"], name == "progressStart"), "a progress must start once, and then end once"),
		)
	}
	return nil
}
