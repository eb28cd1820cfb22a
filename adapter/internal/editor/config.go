package editor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

func kindOf(config protocol.LaunchConfig) (protocol.Kind, error) {
	switch strings.TrimPrefix(config.Type, "pwa-") {
	case "node", "bun", "deno":
		return protocol.KindNode, nil
	case "chrome", "msedge":
		return protocol.KindBrowser, nil
	case "stepgate", "":
		if pageOf(config) != "" || config.URLFilter != "" || config.WebRoot != "" {
			return protocol.KindBrowser, nil
		}
		return protocol.KindNode, nil
	}
	return "", protocol.Errorf(protocol.CodeInvalidArg, "type %.50q is not one that stepgate debugs; use node, pwa-node, bun, deno, chrome, pwa-chrome, msedge, pwa-msedge or stepgate", config.Type)
}

// asNode translates a configuration of the type deno, or of the type bun, whose attributes are those of Bun's own extension.
func asNode(config protocol.LaunchConfig, launches bool) protocol.LaunchConfig {
	config.RuntimeExecutable = cmp.Or(config.RuntimeExecutable, config.Runtime)
	switch {
	case config.Type == "deno" && launches:
		config.RuntimeExecutable = cmp.Or(config.RuntimeExecutable, "deno")
	case config.Type != "bun":
	case launches:
		config.RuntimeExecutable = cmp.Or(config.RuntimeExecutable, "bun")
	default:
		config.WebsocketAddress, config.URL = cmp.Or(config.WebsocketAddress, config.URL), ""
	}
	return config
}

func pageOf(config protocol.LaunchConfig) string {
	if config.URL == "" && config.File != "" {
		path, _ := filepath.Abs(access.Absolute(config.Cwd, config.File))
		return scripts.FileURL(path)
	}
	return config.URL
}

func wholeNumber(name string, text protocol.Numeral) (int, error) {
	number, err := strconv.Atoi(cmp.Or(string(text), "0"))
	if err != nil || number < 0 {
		return 0, protocol.Errorf(protocol.CodeInvalidArg, "%s must be a whole number, not %.100q", name, text)
	}
	return number, nil
}

// startSession launches or attaches as a configuration says, and holds the program.
func (e *editor) startSession(ctx context.Context, r *dispatch.Request, how opening) (*session.Session, error) {
	config := asNode(how.config, how.launch)
	kind, err := kindOf(config)
	if err != nil {
		return nil, err
	}
	port, err := wholeNumber("port", config.Port)
	if err != nil {
		return nil, err
	}
	pid, err := wholeNumber("processId", config.ProcessID)
	if err != nil {
		return nil, err
	}
	cwd := cmp.Or(config.Cwd, config.LocalRoot, config.WebRoot)
	if cwd == "" && pid != 0 {
		cwd = launch.ProcessDir(pid)
	}
	if kind == protocol.KindNode && how.launch {
		cwd, err = r.Grant.ScriptDir(cwd, config.Program)
	} else {
		cwd, err = r.Grant.SourceDir(cwd)
	}
	if err != nil {
		return nil, err
	}
	s, err := r.NewSession("")
	if err != nil {
		return nil, err
	}
	s.Handles.StartAfter(how.usedHandles)
	options := s.EngineOptions(finderOptions(config, cwd))
	options.SkipFiles, options.ContinueOnAttach = config.SkipFiles, config.ContinueOnAttach
	starting, cancel := context.WithTimeout(ctx, dispatch.Milliseconds(config.Timeout, session.DefaultWait))
	defer cancel()

	switch {
	case kind == protocol.KindNode && how.launch:
		_, err = e.launchConfiguredNode(starting, r, s, config, options, port)
	case kind == protocol.KindNode:
		err = persist(starting, config.Timeout > 0 && pid == 0 || how.reattaches(), func() error {
			err := s.AttachNode(starting, r.Grant, protocol.AttachNodeArgs{Host: config.Address, Port: port, PID: pid, URL: config.WebsocketAddress}, options)
			// In VS Code every configuration of ours has the one type, so only the port can tell.
			onlyPort := config.Type == "stepgate" && port != 0 && pid == 0 && config.WebsocketAddress == ""
			if err != nil && onlyPort && s.AttachBrowser(starting, config.Address, port, options, pageFilter(config)) == nil {
				return nil
			}
			return err
		})
	case how.launch:
		options.NoDebugger = config.NoDebug
		err = e.launchConfiguredBrowser(starting, r, s, config, options, port)
	default:
		err = persist(starting, config.Timeout > 0, func() error {
			return s.AttachBrowser(starting, config.Address, port, options, pageFilter(config))
		})
	}
	if err != nil {
		return nil, err
	}
	return s, s.Open(ctx)
}

func finderOptions(config protocol.LaunchConfig, cwd string) sourcemaps.FinderOptions {
	files := sourcemaps.FinderOptions{Root: cwd, LocalRoot: config.LocalRoot, RemoteRoot: config.RemoteRoot, Overrides: config.SourceMapPathOverrides}
	if config.WebRoot != "" {
		files.WebRoot = access.Absolute(cwd, config.WebRoot)
	}
	return files
}

// attachRetryDelay is the time between two tries at a port or a page that is not open yet.
const attachRetryDelay = 200 * time.Millisecond

// persist repeats an attach, if patient, until ctx ends. An editor often starts the program by a task just before.
func persist(ctx context.Context, patient bool, attach func() error) error {
	err := attach()
	for patient && (errcode.Of(err) == protocol.CodeAttachFailed || errcode.Of(err) == protocol.CodeNotFound) {
		select {
		case <-time.After(attachRetryDelay):
		case <-ctx.Done():
			return err
		}
		// A try that the deadline cut short says less than the one before it.
		if latest := attach(); latest == nil || ctx.Err() == nil {
			err = latest
		}
	}
	return err
}

func chromeSpec(config protocol.LaunchConfig, executable string, port int) launch.ChromeSpec {
	spec := launch.ChromeSpec{Executable: executable, Args: slices.Clone(config.RuntimeArgs)}
	spec.UserDataDir, _ = config.UserDataDir.(string)
	spec.Headless = slices.ContainsFunc(spec.Args, func(arg string) bool { return strings.HasPrefix(arg, "--headless") })
	if port != 0 {
		spec.Args = append(spec.Args, fmt.Sprintf("--remote-debugging-port=%d", port))
	}
	return spec
}

func pageFilter(config protocol.LaunchConfig) func(chrome.PageInfo) bool {
	pattern := regexp.MustCompile("^(https?://)?" + strings.ReplaceAll(regexp.QuoteMeta(cmp.Or(config.URLFilter, pageOf(config))), `\*`, ".*"))
	return func(page chrome.PageInfo) bool { return page.Type == "page" && pattern.MatchString(page.URL) }
}

func (e *editor) launchConfiguredBrowser(ctx context.Context, r *dispatch.Request, s *session.Session, config protocol.LaunchConfig, options engine.Options, port int) error {
	executable, err := browserOf(config)
	if err != nil {
		return err
	}
	spec := chromeSpec(config, executable, port)
	err = cmp.Or(r.Grant.PermitURL(pageOf(config)), r.Grant.PermitBrowser(options.Files.Root, &spec))
	if err == nil {
		err = s.LaunchBrowser(ctx, options, spec)
	}
	if err == nil && s.Browser.Note != "" {
		e.conn.Say("console", "stepgate: "+s.Browser.Note)
	}
	return err
}

func (e *editor) launchConfiguredNode(ctx context.Context, r *dispatch.Request, s *session.Session, config protocol.LaunchConfig, options engine.Options, port int) (*node.Launched, error) {
	dir := options.Files.Root
	spec := launch.NodeSpec{
		Executable: config.RuntimeExecutable, Args: slices.Clone(config.RuntimeArgs), Dir: dir,
		InspectPort: port, NoDebug: config.NoDebug, MarkConsole: config.OutputCapture != "std" && !config.NoDebug,
	}
	var entry *engine.Entry
	if config.StopOnEntry && !config.NoDebug {
		entry = &engine.Entry{}
	}
	if config.Program != "" {
		program, err := programToRun(config, dir)
		if err != nil {
			return nil, err
		}
		if spec.Args = append(spec.Args, program); entry != nil {
			entry.File = program
		}
	} else if config.RuntimeExecutable == "" && len(config.RuntimeArgs)+len(config.Args) == 0 {
		return nil, protocol.Errorf(protocol.CodeMissingArg, "the configuration names nothing to run; give program, or runtimeExecutable with runtimeArgs")
	}
	spec.Args = append(spec.Args, config.Args...)
	err := r.Grant.PermitProgram(dir, spec.Executable, spec.Args)
	if err != nil {
		return nil, err
	}
	if spec.Env, err = e.environment(r, config, dir); err != nil {
		return nil, err
	}
	if kind := strings.TrimSuffix(config.Console, "Terminal"); kind == "integrated" || kind == "external" {
		if e.speaks().terminal {
			spec.MarkConsole = false
			spec.RunInTerminal = func(ctx context.Context, args []string, dir string, env map[string]*string) error {
				return e.conn.Ask(ctx, "runInTerminal", map[string]any{"kind": kind, "title": cmp.Or(config.Name, "stepgate"), "cwd": dir, "args": args, "env": env}, nil)
			}
		} else {
			e.conn.Say("console", `stepgate ignores the attribute "console", since this client has no terminal`)
		}
	}

	// Before the start, so that no output is lost.
	e.subscribe(s, func(session.State) {})
	program, err := s.LaunchNode(ctx, options, spec, entry)
	if err == nil {
		e.conn.Event("process", dap.ProcessEventBody{
			Name: cmp.Or(config.Program, config.RuntimeExecutable, "node"), SystemProcessId: program.PID, IsLocalProcess: true, StartMethod: "launch",
		})
	}
	return program, err
}
