package node

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"time"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
)

// mainContext is the first execution context of a process or a worker.
const mainContext = 1

func (h *thread) WatchExit(watch engine.ExitWatch) engine.Undo { return h.watchExit(h.cdp, watch) }

// watchExit does not need a target, and does not wait.
func (p *program) watchExit(in *cdp.Session, watch engine.ExitWatch) engine.Undo {
	global := p.Session.Global()
	binding := global + rand.Text()[:6]
	stopListening := in.Listen(func(event cdp.Event) {
		var call backend.BindingCalled
		if event.Method != "Runtime.bindingCalled" || !bytes.Contains(event.Params, []byte(binding)) || cdp.Decode(event.Params, &call) != nil || call.Name != binding {
			return
		}
		var exit engine.Exit
		if _, err := fmt.Sscan(call.Payload, &exit.Code, &exit.BySignal, &exit.ParentPID); err == nil {
			watch.Exiting(exit)
		}
	})
	in.Send("Runtime.addBinding", cdp.Params{"name": binding, "executionContextId": mainContext})
	exitJS.call(in, "watchExit", global, cdp.Params{"key": binding, "holdMs": watch.Hold.Milliseconds(), "signal": watch.Signal})
	return func() backend.Pending {
		stopListening()
		in.Send("Runtime.removeBinding", cdp.Params{"name": binding})
		return v8.Pending(exitJS.call(in, "undoOne", global, binding))
	}
}

func (h *thread) HoldStill(longest time.Duration) engine.Undo {
	global, key := h.Session.Global(), rand.Text()
	exitJS.call(h.cdp, "holdStill", global, cdp.Params{"key": key, "holdMs": longest.Milliseconds()})
	return func() backend.Pending { return v8.Pending(exitJS.call(h.cdp, "undoOne", global, key)) }
}

func (h *thread) Linger() engine.Undo {
	wait := func(enabled bool) backend.Pending {
		return v8.Pending(h.cdp.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": enabled}))
	}
	wait(true)
	return func() backend.Pending { return wait(false) }
}
