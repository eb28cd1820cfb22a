package dapconn

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-dap"
)

const (
	// progressDelay keeps a request that is quick from flashing a progress bar.
	progressDelay    = 500 * time.Millisecond
	progressInterval = time.Second
	progressPrefix   = "request-"
)

// Progress tells a client that a request is still under way. The client may cancel it by either id.
type Progress struct {
	outbox *outbox
	id     string
	timer  *time.Timer

	mu             sync.Mutex
	started, ended bool
	updated        time.Time
}

// ShowProgress says that the client takes progress events. Until then it gets none.
func (c *Conn) ShowProgress() { c.showsProgress.Store(true) }

// StartProgress returns the progress of the request with that sequence number, which the handler must end before it returns.
func (c *Conn) StartProgress(seq int, title string) *Progress {
	p := &Progress{outbox: c.outbox, id: progressPrefix + strconv.Itoa(seq), ended: !c.showsProgress.Load()}
	p.timer = time.AfterFunc(progressDelay, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.started = !p.ended; p.started {
			p.send("progressStart", dap.ProgressStartEventBody{ProgressId: p.id, Title: title, RequestId: seq, Cancellable: true})
		}
	})
	return p
}

func (p *Progress) send(event string, body any) {
	p.outbox.send(letter{message: message{Type: "event", Event: event, Body: body}})
}

// Update says how far the request has come, at most once in progressInterval.
func (p *Progress) Update(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started && !p.ended && time.Since(p.updated) >= progressInterval {
		p.updated = time.Now()
		p.send("progressUpdate", dap.ProgressUpdateEventBody{ProgressId: p.id, Message: message})
	}
}

// End removes the progress bar, if one was shown.
func (p *Progress) End() {
	p.timer.Stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started && !p.ended {
		p.send("progressEnd", dap.ProgressEndEventBody{ProgressId: p.id})
	}
	p.ended = true
}

// CancelProgress cancels the request that a progress id belongs to.
func (c *Conn) CancelProgress(id string) {
	seq, _ := strconv.Atoi(strings.TrimPrefix(id, progressPrefix))
	c.Cancel(seq)
}
