package setup

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/pelletier/go-toml/v2"
)

// tomlEntry is our server in Codex's configuration: a table at the end of the file.
type tomlEntry struct {
	path, executable string
	// variables are passed on from Codex's own environment, of which a server otherwise gets about ten.
	variables []string
}

// table relies on a JSON string being a TOML string too.
func (e tomlEntry) table() string {
	return fmt.Sprintf("[mcp_servers.%s]\ncommand = %s\n%s", serverName, encode(e.executable, "", ""), e.passedOn())
}

func (e tomlEntry) passedOn() string { return "env_vars = " + encode(e.variables, "", "") }

func (e tomlEntry) describe() string { return fmt.Sprintf("add to %s:\n%s", e.path, e.table()) }

func (e tomlEntry) take(context.Context) (string, error) {
	return editFile(e.path, func(text string) (string, error) {
		entry, err := ourTable(text)
		if err != nil {
			return text, err
		} else if entry != nil {
			return e.complete(text, entry), nil
		}
		if text != "" {
			text = withFinalNewline(text) + withEndingsOf(text, "\n")
		}
		text += withEndingsOf(text, e.table()+"\n")
		if _, err := ourTable(text); err != nil {
			return "", fmt.Errorf("a table cannot be added to its inline mcp_servers: %w", err)
		}
		return text, nil
	})
}

// complete gives a command's entry the variables, if it names none and has a header of the usual form.
func (e tomlEntry) complete(text string, entry any) string {
	header := regexp.MustCompile(`(?m)^\[mcp_servers\.` + serverName + `\].*\n`).FindStringIndex(text)
	if before, _ := entry.(map[string]any); header == nil || before["command"] == nil || before["env_vars"] != nil {
		return text
	}
	edited := text[:header[1]] + withEndingsOf(text, e.passedOn()+"\n") + text[header[1]:]
	// What looked like the header may have been inside a string.
	entry, _ = ourTable(edited)
	if after, _ := entry.(map[string]any); after["env_vars"] == nil {
		return text
	}
	return edited
}

// ourTable returns our server's entry, or nil.
func ourTable(text string) (any, error) {
	var config struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(text), &config); err != nil {
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := located.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, fmt.Errorf("it is not valid TOML: %w", err)
	}
	return config.Servers[serverName], nil
}
