package mcpserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"stepgate/adapter/protocol"
)

// environmentHint returns the advice of Options.Withheld, the first time that a command fails.
func (s *Server) environmentHint(request *mcp.CallToolRequest, arguments json.RawMessage, answer Answer) []string {
	if s.options.Withheld == nil {
		return nil
	}
	client := ""
	if info := request.ClientInfo(); info != nil {
		client = info.Name
	}
	advice := s.options.Withheld(client)
	if advice == "" {
		return nil
	}
	var launch protocol.LaunchNodeArgs
	_ = json.Unmarshal(arguments, &launch) // Those of another tool name no command.
	if !mayLackVariables(answer, launch.Command+launch.Script != "") {
		return nil
	}
	if _, told := s.advised.LoadOrStore(fmt.Sprint(launch.Command, launch.Script, launch.Args), true); told {
		return nil
	}
	return []string{advice}
}

var badExit = regexp.MustCompile(`exited with [1-9]`)

// mayLackVariables reports whether an answer tells of a failure that a missing variable can cause.
func mayLackVariables(answer Answer, launches bool) bool {
	switch value := answer.Value.(type) {
	case error:
		failure, known := errors.AsType[*protocol.Error](value)
		return known && (failure.Code == protocol.CodeLaunchFailed ||
			launches && failure.Code == protocol.CodeNotFound && strings.Contains(failure.Message, "PATH") ||
			badExit.MatchString(failure.Message))
	case json.RawMessage:
		var outcome struct {
			ExitCode int `json:"exit_code"`
			Warning  string
		}
		_ = json.Unmarshal(value, &outcome) // An answer of another shape tells of no failure.
		return outcome.ExitCode != 0 || strings.Contains(outcome.Warning, "DISPLAY")
	}
	return false
}
