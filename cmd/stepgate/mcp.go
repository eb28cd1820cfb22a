package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"stepgate/cmd/stepgate/internal/cdptools"
	"stepgate/cmd/stepgate/internal/daptools"
	"stepgate/cmd/stepgate/internal/origin"
	"stepgate/cmd/stepgate/internal/serving"
	"stepgate/mcpserver"
)

var _ = command("mcp", "Serve MCP, on stdio or HTTP. This is the default command.", &mcpCommand{}, `default:"withargs"`)

// toolSets holds the values of --tools.
var toolSets = map[string]func(*app) mcpserver.ToolSet{
	"default":    func(*app) mcpserver.ToolSet { return mcpserver.DefaultTools() },
	"core":       func(*app) mcpserver.ToolSet { return mcpserver.CoreTools() },
	guardedTools: func(a *app) mcpserver.ToolSet { return cdptools.New(a.CDP) },
	"dap":        func(a *app) mcpserver.ToolSet { return daptools.New(a.LogpointBuffer) },
}

type mcpCommand struct {
	Tools       string `default:"default" enum:"${toolSets}" placeholder:"SET" env:"STEPGATE_TOOLS" help:"The tools to offer: ${enum}."`
	Project     string `placeholder:"DIR" env:"STEPGATE_PROJECT" help:"The project's folder. The default is the client's root, or else the working folder, unless that is the home folder."`
	Port        port   `placeholder:"N" help:"Serve HTTP on this port (or auto) in place of stdio: /mcp, and /sse for older clients."`
	DAPPort     port   `name:"dap-port" placeholder:"N" help:"Also serve DAP on this port (0 picks one), so that an editor can join the sessions."`
	Host        string `default:"127.0.0.1" placeholder:"H" help:"The address to listen on. Off loopback it needs --allow-remote, and clients need STEPGATE_TOKEN."`
	KeepAliveMS uint32 `name:"sse-keepalive-ms" default:"25000" placeholder:"MS" env:"STEPGATE_SSE_KEEPALIVE_MS,LYNCEUS_SSE_KEEPALIVE_MS,CDP_MCP_SSE_KEEPALIVE_MS" help:"How often a silent event stream gets a comment; 0 is never."`
}

func (c *mcpCommand) Validate() error {
	if c.Port.given && c.Port.number == 0 && !c.Port.auto {
		return errors.New("--port must be from 1 to 65535, or auto for a free one")
	}
	if c.Port.given && c.Tools == "dap" {
		return errors.New("--tools dap serves one client on stdio, so it takes no --port")
	}
	return nil
}

func (c *mcpCommand) Run(ctx context.Context, a *app) error {
	if len(a.program) > 0 {
		return errors.New("a program after -- needs a command that runs it, such as stepgate trace")
	}
	project, err := origin.NewProject(c.Project)
	if err != nil {
		return err
	}
	access := a.access(c.Host)
	if c.Port.given {
		access.EnsureToken(os.Stderr)
	}
	hub := a.newHub(nil)
	defer hub.Close()
	grant := a.grant(c.Tools)
	grant.Project = project.Folder
	defer a.share(ctx, hub, grant)()
	options := mcpserver.Options{
		Dial:    func(context.Context) (io.ReadWriteCloser, error) { return a.connect(hub, grant), nil },
		Set:     toolSets[c.Tools](a),
		Grant:   grant,
		Version: buildVersion(),
		Logger:  a.logger,
	}
	// The clients of a port did not start us, and one's roots must not decide what another may read.
	if !c.Port.given {
		options.Withheld = origin.Withheld
		if c.Project == "" {
			options.Roots = project.SetRoots
		}
	}
	server := mcpserver.New(options)
	defer server.Close()

	if c.DAPPort.given {
		listener, err := access.Listen(c.DAPPort.number)
		if err != nil {
			return fmt.Errorf("--dap-port: %w", err)
		}
		defer listener.Close()
		fmt.Fprintf(os.Stderr, "DAP listening on %s\n", listener.Addr())
		go serving.DAP(ctx, listener, access, func(conn io.ReadWriteCloser) { a.serveDAP(ctx, hub, conn, grant) })
	}
	if c.Port.given {
		listener, err := access.Listen(c.Port.number)
		if err != nil {
			return fmt.Errorf("--port: %w", err)
		}
		fmt.Fprintf(os.Stderr, "MCP listening on http://%s/mcp\n", listener.Addr())
		return serving.HTTP(ctx, listener, access, server.Handler(time.Duration(c.KeepAliveMS)*time.Millisecond))
	}
	err = server.ServeStdio(ctx, os.Stdin, os.Stdout)
	// The agent's breakpoints go now, and its sessions when the last editor has left them.
	server.Close()
	hub.Linger(ctx)
	if err != nil || c.Tools != "dap" {
		return err
	}
	// The server that --tools dap replaces reports the signal in its status.
	return signalExit(ctx)
}
