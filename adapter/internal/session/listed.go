package session

import (
	"context"
	"strings"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/deno"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/listed"
	"stepgate/adapter/internal/host/workerd"
	"stepgate/adapter/internal/host/wrapper"
	"stepgate/adapter/protocol"
)

// attachment is a program that was attached to through one inspector.
type attachment interface {
	BreaksOnStart(context.Context) bool
}

// aimAtRuntime turns the PID of what only runs another runtime's program, as npm or wrangler does, into that program's PID or port.
func aimAtRuntime(ctx context.Context, grant access.Grant, args protocol.AttachNodeArgs) protocol.AttachNodeArgs {
	if args.PID == 0 || grant.PermitProcess(args.PID) != nil {
		return args
	}
	pid := args.PID
	if tree := wrapper.Of(ctx, pid); tree != nil {
		if programs := tree.Programs(ctx); len(programs) == 1 {
			pid = programs[0]
		} else if others := tree.Others(ctx); len(programs) == 0 && len(others) > 0 {
			args.PID = others[0]
			return args
		}
	}
	if (launch.RunsWorkerd(ctx, pid) || workerd.RunsWrangler(ctx, pid)) && grant.PermitProcess(pid) == nil {
		if port := workerd.InspectorPort(ctx, pid); port != 0 {
			args.PID, args.Host, args.Port = 0, "", port
		}
	}
	return args
}

// attachListed attaches to Deno or workerd, whose inspectors pass for Node's in all but their titles.
// It reports false for any other program.
func (s *Session) attachListed(ctx context.Context, options engine.Options, pid int, endpoint launch.Endpoint) (isListed bool, err error) {
	var program *listed.Attached
	switch title := endpoint.Title; {
	case pid != 0 && launch.RunsWorkerd(ctx, pid):
		return true, workerd.ErrNoInspector
	case pid != 0 && launch.RunsDeno(ctx, pid), strings.HasPrefix(title, "deno - ") && strings.Contains(title, "[pid: "):
		program, err = deno.Attach(ctx, s.followOutgoing(options), pid, endpoint)
	case strings.HasPrefix(title, "Cloudflare Worker"), strings.HasPrefix(title, "workerd: "):
		program, err = workerd.Attach(ctx, s.followOutgoing(options), endpoint)
	default:
		return false, nil
	}
	if err == nil {
		s.Session, s.attached, s.inspectorURL = program.Session, program, program.Endpoint().URL
		s.Traits.HasCommonJS = false
	}
	return true, err
}
