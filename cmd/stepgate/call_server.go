package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"

	"stepgate/cmd/stepgate/internal/background"
	"stepgate/mcpserver"
)

const callServerName = "call-server"

var _ = command(callServerName, "Be the background server of stepgate call.", &callServerCommand{}, `hidden:""`)

type callServerCommand struct {
	Folder string `help:"The project's real path, if there is one."`
}

func (c *callServerCommand) Run(ctx context.Context, a *app, parsed *kong.Context) error {
	place, err := background.PlaceOf(c.Folder)
	if err != nil {
		return err
	}
	front, err := background.Listen(place, identityOf(parsed))
	if errors.Is(err, background.ErrTaken) {
		return exitCode(background.ExitTaken)
	} else if err != nil {
		return err
	}
	defer front.Close()
	hub, grant := a.newHub(nil), a.grant("")
	defer hub.Close()
	grant.Project = func() string { return c.Folder }
	defer a.shareThrough(ctx, func(conn io.ReadWriteCloser) {
		defer front.Guest()()
		a.serveDAP(ctx, hub, conn, grant)
	})()
	server := mcpserver.New(mcpserver.Options{
		Dial: func(context.Context) (io.ReadWriteCloser, error) { return a.connect(hub, grant), nil },
		Set:  mcpserver.DefaultTools(), Grant: grant, Version: buildVersion(), Logger: a.logger,
	})
	defer server.Close()
	front.Serve(ctx, hub.InUse, func(ctx context.Context, in io.Reader, out io.Writer) {
		if err := server.ServeStdio(ctx, in, out); err != nil {
			a.logger.Warn("a call was not served", zap.Error(err))
		}
	})
	return nil
}

// fixedFlags returns those that decide what a server does.
func fixedFlags(parsed *kong.Context) []*kong.Flag {
	return slices.DeleteFunc(slices.Clone(parsed.Model.Flags), func(flag *kong.Flag) bool {
		return (flag.Group == nil || flag.Group.Key != "Policy:") && flag.Name != "allow-remote" && flag.Name != "logpoint-buffer"
	})
}

// identityOf gives each setting as its variable, which a new server then reads. On its command line any user could see them.
func identityOf(parsed *kong.Context) background.Identity {
	var settings []string
	for _, flag := range fixedFlags(parsed) {
		var text string
		switch value := reflect.Indirect(flag.Target); {
		case !value.IsValid(), flag.Target.Kind() == reflect.Bool && !value.Bool():
		case value.Kind() == reflect.Slice:
			text = kong.JoinEscaped(patterns(value.Interface().([]string)), ',')
		default:
			text = fmt.Sprint(value.Interface())
		}
		if variable, _, _ := strings.Cut(flag.Tag.Get("env"), ","); text != "" && text != flag.Default {
			settings = append(settings, variable+"="+text)
		}
	}
	return background.NewIdentity(buildVersion(), settings)
}

// serverEnvironment empties the variables of an identity, since a flag may have overridden
// one. It adds the settings of the log, which only the call that starts a server decides.
func (a *app) serverEnvironment(parsed *kong.Context) []string {
	variables := []string{"STEPGATE_LOG=" + a.Log.String()}
	for _, flag := range fixedFlags(parsed) {
		for name := range strings.SplitSeq(flag.Tag.Get("env"), ",") {
			variables = append(variables, name+"=")
		}
	}
	if path, err := filepath.Abs(a.DAPTranscript); err == nil && a.DAPTranscript != "" {
		variables = append(variables, "STEPGATE_DAP_TRANSCRIPT="+path)
	}
	return variables
}
