package session

import (
	"context"
	"strings"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/deno"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/listed"
	"stepgate/adapter/internal/host/workerd"
)

// attachment is a program that was attached to through one inspector.
type attachment interface {
	BreaksOnStart(context.Context) bool
}

// attachListed attaches to Deno or workerd, whose inspectors pass for Node's in all but their titles.
// It reports false for any other program.
func (s *Session) attachListed(ctx context.Context, options engine.Options, pid int, endpoint launch.Endpoint) (isListed bool, err error) {
	var program *listed.Attached
	switch title := endpoint.Title; {
	case pid != 0 && launch.RunsWorkerd(ctx, pid):
		return true, workerd.Runtime.Refuse(ability.AttachByPID)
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
