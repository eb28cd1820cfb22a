package workerd

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
)

//go:embed wrangler.js
var wranglerJS string

// Expect is a guest.Host.
func Expect(_ context.Context, l guest.Launch) (leave func(), err error) {
	if l.Options.Pass != nil {
		if strings.TrimSuffix(filepath.Base(l.Spec.Executable), ".cmd") == "wrangler" {
			return nil, Runtime.Refuse(ability.Record)
		}
		l.Spec.Guests[Runtime.Name] = "the command runs workerd, and " + Runtime.Explain(ability.Record)
		return nil, nil
	}
	l.Spec.Guests[Runtime.Name] = "the command runs workerd, whose Workers get a debugger only under wrangler dev, once their top levels have run without an error. Under another tool, attach to its inspector port"
	l.Tools(wranglerScripts...)
	l.Meet(func(t *engine.Target, process launch.Inspector) {
		if strings.HasSuffix(filepath.ToSlash(process.Script), wranglerScript) {
			(&wrangler{Launch: l, node: t}).watch()
		}
	})
	return nil, nil
}

// wrangler is the Node process that starts a workerd, and another at each reload.
type wrangler struct {
	guest.Launch
	node *engine.Target
	// name is that of the binding, and starts that of each order.
	name string
}

func (w *wrangler) run(code string) backend.Pending {
	return w.node.Backend.Evaluate(backend.Evaluation{Code: code + backend.OwnScript})
}

// order tells wrangler.js what to do with a process.
func (w *wrangler) order(word string, pid int, file string) backend.Pending {
	quoted, _ := json.Marshal(file) //nolint:errchkjson // A string always encodes.
	return w.run(fmt.Sprintf(`void process.emit("%s %s %d",%s)`, w.name, word, pid, quoted))
}

// watch needs a process that is still held.
func (w *wrangler) watch() {
	w.name, _ = w.node.NewBinding(func(payload string) {
		var pid, port int
		if _, err := fmt.Sscan(payload, &pid, &port); err != nil {
			return
		}
		// A process has no port until it has its configuration.
		if port == 0 {
			w.Session.Spawn(func() { w.order("start", pid, w.compile(w.node.Context(), pid)) })
		} else {
			w.Session.Spawn(func() { w.join(pid, port) })
		}
	})
	w.node.Backend.AddBinding(w.name, 1)
	w.run(fmt.Sprintf("(()=>{%s\nwatchWorkerd(%q)})()", wranglerJS, w.name))
}

// join lets wrangler go on once each of the process's Workers has its breakpoints.
func (w *wrangler) join(pid, port int) {
	defer w.order("serve", pid, "")
	ctx := w.node.Context()
	// A process that does not answer has been replaced already.
	all, _ := launch.Programs(ctx, launch.Endpoint{Host: "127.0.0.1", Port: port})
	var held sync.WaitGroup
	defer held.Wait()
	for _, at := range all {
		name, isUsers := userWorker(at.ID)
		if !isUsers {
			continue
		}
		conn, err := v8.Dial(ctx, at.URL)
		if err != nil {
			continue
		}
		held.Add(1)
		worker := newWorker(conn, w.Options, sync.OnceFunc(held.Done))
		at.Title, at.TargetURL = fmt.Sprintf("%s [%d]", name, pid), ""
		joined := w.Join(guest.Process{
			Inspector: launch.Inspector{PID: pid, Port: port, URL: at.URL},
			Adopt: func(root bool) *engine.Target {
				t := worker.adopt(w.Session, "worker_"+name, at, root)
				if t == nil {
					worker.HangUp(ctx)
				}
				return t
			},
		})
		if !joined {
			worker.HangUp(ctx)
		}
	}
}

// userWorker tells the project's Workers from the services that wrangler adds, by an inspector's id.
func userWorker(id string) (name string, isUsers bool) {
	name, found := strings.CutPrefix(id, "core:user:")
	return name, found && !strings.HasPrefix(name, "miniflare-") && !strings.HasPrefix(name, "__")
}
