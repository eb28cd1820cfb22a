// Package shellcall is a shell's side of one tool call: it reads the arguments, asks over MCP, and prints the answer.
package shellcall

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"stepgate/adapter/protocol"
	"stepgate/mcpserver"
)

// Call is a tool with its arguments.
type Call struct {
	Tool      string
	Arguments map[string]json.RawMessage
}

// Read takes the arguments as a JSON object, which may be left out, or for "-" is read from stdin.
func Read(tool, text string, stdin io.Reader) (Call, error) {
	call, data := Call{Tool: tool, Arguments: map[string]json.RawMessage{}}, []byte(text)
	if text == "-" {
		var err error
		if data, err = io.ReadAll(io.LimitReader(stdin, mcpserver.MaxMessageBytes+1)); err != nil {
			return call, fmt.Errorf("reading the arguments from standard input: %w", err)
		}
	}
	// The rest of the message needs some room too.
	if len(data) > mcpserver.MaxMessageBytes-1<<10 {
		return call, fmt.Errorf("the arguments are over the limit of %d MB", mcpserver.MaxMessageBytes>>20)
	}
	// PowerShell starts what it pipes with a byte-order mark.
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); len(data) == 0 {
		return call, nil
	}
	const advice = `Give one object in single quotes, as in '{"expression": "total"}', or - to read it from standard input`
	if data[0] != '{' {
		return call, fmt.Errorf("the arguments %.80q are not a JSON object. %s", data, advice)
	} else if err := json.Unmarshal(data, &call.Arguments); err != nil {
		return call, fmt.Errorf("the arguments %.80q are not JSON: %w. %s", data, err, advice)
	}
	return call, nil
}

// Launches reports whether the call starts a program or a browser.
func (c Call) Launches() bool {
	switch c.Tool {
	case protocol.LaunchNode.Name, protocol.LaunchChrome.Name:
		return true
	case protocol.Trace.Name, protocol.Profile.Name, protocol.Record.Name:
		return c.Arguments["command"] != nil || c.Arguments["url"] != nil
	}
	return false
}

// Send makes the call. The server cancels it if ctx or the connection ends.
func (c Call) Send(ctx context.Context, conn io.ReadWriteCloser, version string) (*mcp.CallToolResult, error) {
	// It declares no way to ask a person, since an agent with a shell could answer for one.
	client := mcp.NewClient(&mcp.Implementation{Name: "stepgate-call", Version: version}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.CallTool(ctx, &mcp.CallToolParams{Name: c.Tool, Arguments: c.Arguments})
}

// Print writes the answer to out, where a program can parse it, and gives say what
// follows it. A picture is saved as a file, which the answer then names as "saved".
func Print(result *mcp.CallToolResult, out io.Writer, say func(note string)) error {
	var texts []string
	for _, block := range result.Content {
		switch block := block.(type) {
		case *mcp.TextContent:
			texts = append(texts, block.Text)
		case *mcp.ImageContent:
			path, err := save(block)
			if err != nil {
				return fmt.Errorf("the picture could not be saved: %w. Give the call a path", err)
			}
			quoted, _ := json.Marshal(path) // A string always encodes.
			if len(texts) > 0 && strings.HasPrefix(texts[0], `{"`) {
				texts[0] = `{"saved":` + string(quoted) + "," + texts[0][1:]
			} else {
				texts = append(texts, "the picture is in "+path)
			}
		}
	}
	if len(texts) == 0 {
		return nil
	}
	_, err := fmt.Fprintln(out, texts[0])
	for _, note := range texts[1:] {
		say(note)
	}
	return err
}

func save(picture *mcp.ImageContent) (string, error) {
	file, err := os.CreateTemp("", "screenshot-*."+strings.TrimPrefix(picture.MIMEType, "image/"))
	if err != nil {
		return "", err
	}
	_, err = file.Write(picture.Data)
	return file.Name(), errors.Join(err, file.Close())
}

// LacksEarlierWork reports whether a call failed for want of a session or a recording.
func (c Call) LacksEarlierWork(result *mcp.CallToolResult) bool {
	var failure protocol.Error
	if len(result.Content) == 0 || !result.IsError {
		return false
	} else if text, ok := result.Content[0].(*mcp.TextContent); !ok || json.Unmarshal([]byte(text.Text), &failure) != nil {
		return false
	}
	return failure.Code == protocol.CodeNoSession || failure.Code == protocol.CodeUnknownSession ||
		failure.Code == protocol.CodeNotFound && c.Tool == protocol.Recall.Name
}
