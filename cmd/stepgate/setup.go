package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"stepgate/cmd/stepgate/internal/setup"
)

var _ = command("setup", "Add stepgate to an agent or editor, or show what that would change.", &setupCommand{})

type setupCommand struct {
	Name  string `arg:"" optional:"" offer:"claude,copilot,codex,gemini,opencode,cursor,vscode,neovim,systemd,launchd" help:"claude, copilot, codex, gemini, opencode, cursor, vscode, neovim, systemd or launchd. Without one, nothing is changed."`
	Print bool   `help:"Only show what would be added."`
	Port  uint16 `default:"7878" placeholder:"N" help:"The port on which a systemd or launchd service serves MCP."`
}

func (c *setupCommand) Run(ctx context.Context, parsed *kong.Context) error {
	if c.Port == 0 {
		return errors.New("a service needs a port that its clients can know: give --port a number from 1 to 65535")
	}
	executable, err := setup.Executable()
	if err != nil {
		return err
	}
	return setup.Run(ctx, os.Stdout, setup.Options{
		Name: c.Name, Print: c.Print, Executable: executable, Version: buildVersion(), Port: int(c.Port), Variables: serverVariables(parsed.Model),
	})
}

// serverVariables names the environment variables that the MCP server reads, each by its first name.
func serverVariables(model *kong.Application) []string {
	// These have no flag.
	names := []string{"STEPGATE_CHROME_PATH", "STEPGATE_NO_COMPILE", "STEPGATE_SANDBOX", "STEPGATE_SESSIONS_DIR"}
	for _, flag := range slices.Concat(model.Flags, model.DefaultCmd.Flags) {
		if name, _, _ := strings.Cut(flag.Tag.Get("env"), ","); strings.HasPrefix(name, "STEPGATE_") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
