package node

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
)

// workerTunnels holds the connections to a Node process's worker threads, whose messages travel inside its own.
type workerTunnels struct {
	process *cdp.Session
	// attached is called for each new worker, on the connection's reader.
	attached func(*workerEvent, *cdp.Conn)
	// changed is given the ids of the tunnels after each change, with mu held.
	changed func([]string)

	mu   sync.Mutex
	open map[string]workerTunnel
}

type workerTunnel struct {
	conn    *cdp.Conn
	deliver func([]byte)
}

type workerEvent struct {
	SessionID  string
	Message    string
	WorkerInfo struct{ WorkerID, Title, URL string }
}

func newWorkerTunnels(process *cdp.Session, attached func(*workerEvent, *cdp.Conn), changed func([]string)) *workerTunnels {
	w := &workerTunnels{process: process, attached: attached, changed: changed, open: map[string]workerTunnel{}}
	process.Listen(w.apply)
	go func() {
		<-process.Done()
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, tunnel := range w.open {
			tunnel.conn.Close()
		}
	}()
	return w
}

func (w *workerTunnels) apply(event cdp.Event) {
	var e workerEvent
	switch event.Method {
	case "NodeWorker.attachedToWorker":
		if cdp.Decode(event.Params, &e) == nil {
			w.attached(&e, w.connect(e.SessionID))
		}
	case "NodeWorker.receivedMessageFromWorker":
		_ = cdp.Decode(event.Params, &e) // no tunnel has an empty id
		w.mu.Lock()
		tunnel, ok := w.open[e.SessionID]
		w.mu.Unlock()
		if ok {
			tunnel.deliver([]byte(e.Message))
		}
	case "NodeWorker.detachedFromWorker":
		_ = cdp.Decode(event.Params, &e)
		w.close(e.SessionID)
	}
}

func (w *workerTunnels) connect(id string) *cdp.Conn {
	conn, deliver := cdp.Tunnel(func(message []byte) {
		w.process.Send("NodeWorker.sendMessageToWorker", cdp.Params{"sessionId": id, "message": string(message)})
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open[id] = workerTunnel{conn, deliver}
	w.changed(slices.Collect(maps.Keys(w.open)))
	return conn
}

func (w *workerTunnels) sessions() (all []*cdp.Session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, tunnel := range w.open {
		all = append(all, tunnel.conn.Root())
	}
	return all
}

func (w *workerTunnels) close(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if tunnel, ok := w.open[id]; ok {
		tunnel.conn.Close()
		delete(w.open, id)
		w.changed(slices.Collect(maps.Keys(w.open)))
	}
}

// adoptWorkers makes a target of each worker of the process, and holds it until it has its breakpoints.
func (h *thread) adoptWorkers() {
	changed := func([]string) {}
	if h.attachment != nil {
		changed = h.attachment.noteWorkers
	}
	newWorkerTunnels(h.cdp, func(e *workerEvent, conn *cdp.Conn) {
		about := e.WorkerInfo
		worker := h.adopt(conn, found{
			TargetSpec: engine.TargetSpec{Name: h.target.Name + "_worker_" + about.WorkerID, RuntimeID: about.WorkerID, Parent: h.target},
			url:        about.URL, title: about.Title, evaluated: about.URL == "" || strings.Contains(about.URL, "[worker eval]"),
			// Closing a tunnel tells Node nothing.
			atExit: func() { h.cdp.Send("NodeWorker.detach", cdp.Params{"sessionId": e.SessionID}) },
		})
		if worker != nil {
			worker.LetRun()
		}
	}, changed)
	// The main thread reports the workers of workers too.
	h.cdp.Send("NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": true})
}
