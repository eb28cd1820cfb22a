package workerd

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/workerd/capnp"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// workerd hears no debugger until its Workers' top levels have run, and cannot halt outside a request.
// Only code that is part of a Worker sees that run. So points are compiled into the configuration on its way
// to workerd. Wrangler's Node compiles the draft, and the reports wait in the Worker until we have connected.

// The places of pointers, and the members of unions, in workerd's schema of its configuration.
const (
	configServices             = 0
	serviceName, serviceWorker = 0, 1
	workerModules              = 0
	moduleName, moduleContent  = 0, 1

	serviceIsWorker        = 1
	workerHasModules       = 0
	esModule, commonModule = 0, 1
)

//go:embed relay.js
var relayJS string

// compile returns the file with a new configuration for a process that waits for one, or "" if its own is to stay.
func (w *wrangler) compile(ctx context.Context, pid int) (file string) {
	if !w.Session.Compiles() {
		return ""
	}
	file = filepath.Join(w.Dir, w.name+strconv.Itoa(pid))
	changed, err := w.editConfig(ctx, pid, file)
	if err != nil {
		w.Options.Logger.Debug("a Worker gets breakpoints, since it was not rewritten", zap.Error(err))
	}
	if !changed {
		_ = os.Remove(file) // The folder goes when the launch ends.
		return ""
	}
	return file
}

func (w *wrangler) editConfig(ctx context.Context, pid int, file string) (changed bool, err error) {
	if err := w.order("save", pid, file).Wait(ctx); err != nil {
		return false, err
	}
	message, err := os.ReadFile(file)
	if err != nil {
		return false, err
	}
	config, err := capnp.Read(message)
	if err != nil {
		return false, err
	}
	var refusals error
	for _, service := range config.Child(configServices).Elements() {
		_, isUsers := userWorker(service.Child(serviceName).Text())
		if worker := service.Child(serviceWorker); isUsers && service.Tag() == serviceIsWorker && worker.Tag() == workerHasModules {
			edited, err := w.editModules(ctx, worker.Child(workerModules))
			changed, refusals = changed || edited, errors.Join(refusals, err)
		}
	}
	if changed {
		if err := os.WriteFile(file, capnp.Write(config), 0o600); err != nil {
			return false, err
		}
	}
	return changed, refusals
}

var errNotBundled = errors.New("it is not one ES module")

// editModules rewrites a Worker's bundle, and has it import the code that its sites call.
func (w *wrangler) editModules(ctx context.Context, modules *capnp.Value) (changed bool, err error) {
	all := modules.Elements()
	if len(all) == 0 || all[0].Tag() != esModule || all[0].Child(moduleContent) == nil {
		return false, errNotBundled
	}
	// In a cycle of imports, another could call a site before that code has run.
	for _, other := range all[1:] {
		if other.Tag() == esModule || other.Tag() == commonModule {
			return false, errNotBundled
		}
	}
	main, ours := all[0], w.Session.Global()+".js"
	text := main.Child(moduleContent).Text()
	// An import runs first wherever it stands, and at the end it moves nothing.
	suffix := fmt.Sprintf("\nimport %q;", "./"+strings.Repeat("../", strings.Count(main.Child(moduleName).Text(), "/"))+ours)
	edits, err := w.node.CompileInto(ctx, rewrite.Arriving{
		URL: rewrite.SourceURLIn(text), MapURL: sourcemaps.MapURLIn([]byte(text)), Text: text, Suffix: suffix,
		Goal: func() instrument.Goal { return instrument.Module }, Compile: w.node.Host.(guest.Drafter).CompileScript,
	})
	if err != nil || len(edits) == 0 {
		return false, err
	}
	added := &capnp.Value{Kind: capnp.Struct, Data: main.Data, Children: make([]*capnp.Value, len(main.Children))}
	added.Children[moduleName], added.Children[moduleContent] = capnp.Text(ours), capnp.Text(w.prelude())
	main.Children[moduleContent] = capnp.Text(edits.Apply(text) + suffix)
	modules.Children = append(modules.Children, added)
	return true, nil
}

func namesIn(s *engine.Session) rewrite.Names {
	return rewrite.Names{Global: s.Global(), Signal: engine.SignalName}
}

// prelude returns a module that runs what a page would be given ahead, with the relay in the binding's place.
func (w *wrangler) prelude() string {
	realm := w.node.Realm
	parts := []string{
		fmt.Sprintf("%s\nthis.%s=createRelay()", relayJS, realm.Binding()), realm.InstallScript(), rewrite.Prelude(namesIn(w.Session))[0],
	}
	return "(function(){" + strings.Join(parts, "\n}).call(globalThis);(function(){") + "\n}).call(globalThis)" + backend.OwnScript
}

// InterceptScripts implements engine.Interceptor. That is done before the Worker exists.
func (w *worker) InterceptScripts([]string) []backend.Pending { return nil }

// isRewritten reports whether the Worker has had the prelude, once its scripts are known.
func (w *worker) isRewritten() bool {
	return slices.ContainsFunc(w.target.Session.Project.Scripts(false), func(script *scripts.Script) bool {
		return script.Rewriting != nil && engine.TargetOf(script) == w.target
	})
}

// connectRelay must come before anything else installs the helper, which would take the binding away.
func (w *worker) connectRelay() {
	s, binding := w.target.Session, w.target.Realm.Binding()
	w.AddBinding(binding, w.contextOr(0))
	w.Evaluate(backend.Evaluation{Code: fmt.Sprintf("%s.kit.send.connect(this.%s),delete this.%[2]s", s.Global(), binding) + backend.OwnScript})
	w.Evaluate(backend.Evaluation{Code: rewrite.Prelude(namesIn(s))[1]})
}

// openRelay must follow the binding of the points, which can then take what the top level has reported.
func (w *worker) openRelay() {
	code := w.target.Session.Global() + ".kit.send.open()" + backend.OwnScript
	_ = w.Evaluate(backend.Evaluation{Code: code}).Wait(w.target.Context()) // It fails only with the Worker.
}
