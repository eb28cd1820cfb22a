package session

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/host/bun"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/host/deno"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/host/workerd"
	"stepgate/adapter/internal/host/wrapper"
	"stepgate/adapter/protocol"
)

const (
	defaultInspectorPort = 9229
	defaultHost          = "127.0.0.1"
)

// guests lists the hosts of the other runtimes that a command may start.
var guests = []guest.Host{bun.Expect, deno.Expect, workerd.Expect, chrome.Guest}

// LaunchNode launches a command in a session that is not listed yet, and holds it.
func (s *Session) LaunchNode(ctx context.Context, options engine.Options, spec launch.NodeSpec, entry *engine.Entry) (*node.Launched, error) {
	if terminal := s.Registry.Options.Terminal; terminal != nil {
		spec.Terminal, spec.MarkConsole = terminal, false
	}
	switch {
	case spec.Terminal != nil || spec.RunInTerminal != nil:
		s.Output = ConsoleOnly
	case spec.MarkConsole:
		s.Output = ConsoleAndRest
	default:
		s.Output = RawOnly
	}
	s.Traits = Traits{HasCommonJS: true, InterruptsToEvaluate: true, HasStreams: true}
	program, err := node.Launch(ctx, s.followOutgoing(options), spec, entry, guests)
	if err == nil {
		s.Session = program.Session
	}
	return program, err
}

// NodeSpec checks what a client asks to launch. It also returns the script's path, if one was named.
func NodeSpec(grant access.Grant, args protocol.LaunchNodeArgs) (spec launch.NodeSpec, script string, err error) {
	if (args.Script == "") == (args.Command == "") {
		code := protocol.CodeMissingArg
		if args.Script != "" {
			code = protocol.CodeInvalidArg
		}
		return spec, "", protocol.Errorf(code, "give exactly one of script (a file for node) and command (a program, with args)")
	}
	spec = launch.NodeSpec{Executable: args.Command, Args: args.Args, InspectPort: args.InspectPort, Stdin: args.Stdin, Env: map[string]*string{}}
	for name, value := range args.Env {
		spec.Env[name] = &value
	}
	if spec.Dir, err = grant.ScriptDir(args.Cwd, args.Script); err != nil {
		return spec, "", err
	}
	if args.Script == "" {
		return spec, "", grant.PermitProgram(spec.Dir, args.Command, args.Args)
	}
	script = access.Absolute(spec.Dir, args.Script)
	if err := grant.PermitPath(script); err != nil {
		return spec, "", err
	}
	if _, err := os.Stat(script); err != nil {
		return spec, "", protocol.Errorf(protocol.CodeNotFound, "script %s does not exist. It is taken relative to cwd; build the project first if it is compiler output", script)
	}
	spec.Args = append([]string{script}, args.Args...)
	return spec, script, nil
}

// findInspector returns the inspector that args name. That of a PID is found by attaching.
func (s *Session) findInspector(ctx context.Context, grant access.Grant, args protocol.AttachNodeArgs) (endpoint launch.Endpoint, err error) {
	switch {
	case args.PID != 0:
		err = grant.PermitProcess(args.PID)
	case args.URL != "":
		if endpoint, err = launch.ParseURL(args.URL, s.Registry.Options.AllowRemote); err == nil {
			// The list has the program's name, where the inspector publishes one.
			listed, err := launch.FindNode(ctx, endpoint.Host, endpoint.Port, s.Registry.Options.AllowRemote)
			if errcode.Of(err) == protocol.CodeUnsupportedTarget {
				return endpoint, err
			}
			endpoint.Type, endpoint.Title, endpoint.TargetURL = listed.Type, listed.Title, listed.TargetURL
		}
	default:
		endpoint, err = launch.FindNode(ctx, cmp.Or(args.Host, defaultHost), cmp.Or(args.Port, defaultInspectorPort), s.Registry.Options.AllowRemote)
	}
	return endpoint, err
}

// AttachNode attaches a session that is not listed yet. Its files' Root may be empty for the default.
func (s *Session) AttachNode(ctx context.Context, grant access.Grant, args protocol.AttachNodeArgs, options engine.Options) error {
	var err error
	if options.Files.Root, err = grant.SourceDir(options.Files.Root); err != nil {
		return err
	}
	args = aimAtRuntime(ctx, grant, args)
	endpoint, err := s.findInspector(ctx, grant, args)
	if err != nil {
		return err
	}
	options.Files.NoDisk = endpoint.Remote
	s.Output = ConsoleOnly
	s.Traits = Traits{HasCommonJS: true, InterruptsToEvaluate: true}
	s.foreignProcess = args.PID != 0 || !isPageSocket(endpoint.URL)
	if isListed, err := s.attachListed(ctx, options, args.PID, endpoint); isListed {
		return err
	}
	if tree := wrapper.Of(ctx, args.PID); tree != nil {
		programs := func(ctx context.Context) []int {
			return slices.DeleteFunc(tree.Programs(ctx), func(pid int) bool { return grant.PermitProcess(pid) != nil })
		}
		// A wrapper that runs no Node program is taken for what it is.
		if len(programs(ctx)) > 0 {
			wrapped, err := node.AttachBelow(ctx, s.followOutgoing(options), args.PID, programs)
			if err == nil {
				s.Session = wrapped.Session
			}
			return err
		}
	}
	switch {
	case args.PID != 0 && launch.RunsBun(ctx, args.PID):
		return bun.Runtime.Refuse(ability.AttachByPID)
	case endpoint.Type == launch.TypeBun && endpoint.URL == "":
		return bun.Runtime.Refuse(ability.AttachByPort)
	case endpoint.Type == launch.TypeBun:
		s.inspectorURL = endpoint.URL
		s.Session, err = bun.Attach(ctx, s.followOutgoing(options), endpoint)
		return err
	}
	program, err := node.Attach(ctx, s.followOutgoing(options), args.PID, endpoint)
	if err == nil {
		s.Session, s.attached, s.inspectorURL = program.Session, program, program.Endpoint().URL
	}
	return err
}

func isPageSocket(address string) bool {
	parsed, err := url.Parse(address)
	return err != nil || strings.Contains(parsed.Path, "devtools")
}

// BreaksOnStart reports whether releasing the program leads to a pause, since it was told to stop at its start.
func (s *Session) BreaksOnStart(ctx context.Context) bool {
	return s.attached != nil && s.attached.BreaksOnStart(ctx)
}
