package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-dap"

	"stepgate/dapclient"
)

// server is stepgate or the peer, listening on a DAP port.
type server struct {
	*process
	address string
}

var dapBanner = regexp.MustCompile(`listening (?:on|at) (\S+)`)

func (b *bench) serve(ctx context.Context, who string) (server, error) {
	command := []string{b.stepgate, "dap", "--port", "0"}
	if who == peer {
		command = []string{"node", b.jsDebug, "0", "127.0.0.1"}
	}
	p, err := start(ctx, command[0], command[1:]...)
	if err != nil {
		return server{}, err
	}
	address, err := p.await(dapBanner)
	if err != nil {
		p.stop()
	}
	return server{p, address}, err
}

// editor is one debug session, as an editor holds it.
type editor struct {
	server
	ctx         context.Context
	breakpoints []dap.SetBreakpointsArguments
	stops       chan stop
	// ended gets nil when the program has ended, or the failure of a child session.
	ended chan error
	// at is the latest stop.
	at stop
	// hits counts the messages of logpoints.
	hits atomic.Int64
	// lastWords has the latest event that could explain an early end.
	lastWords atomic.Value
	// deaf is held while the editor reads nothing.
	deaf sync.RWMutex

	mu sync.Mutex
	// clients has the first connection, then those of the peer's child sessions.
	clients []*dapclient.Client
}

type stop struct {
	client *dapclient.Client
	thread int
}

// underDebugger starts a debugger, launches a program with breakpoints at its
// lines that have those markers, and then calls work.
func underDebugger(who string, p *program, work func(*editor) (sample, error), markers ...string) turn {
	return func(ctx context.Context, b *bench) (sample, error) {
		p.forgetTiming()
		return launchUnder(who, p.launchConfig(), p.breakpoints(markers...), work)(ctx, b)
	}
}

func launchUnder(who string, config object, breakpoints []dap.SetBreakpointsArguments, work func(*editor) (sample, error)) turn {
	return func(ctx context.Context, b *bench) (sample, error) {
		s, err := b.serve(ctx, who)
		if err != nil {
			return nil, err
		}
		defer s.stop()
		return s.debug(ctx, "launch", config, breakpoints, work)
	}
}

func (s server) debug(ctx context.Context, request string, config object, breakpoints []dap.SetBreakpointsArguments, work func(*editor) (sample, error)) (sample, error) {
	e := &editor{server: s, ctx: ctx, breakpoints: breakpoints, stops: make(chan stop, 64), ended: make(chan error, 1)}
	defer e.close()
	if err := e.connect(request, config); err != nil {
		return nil, err
	}
	return work(e)
}

func (e *editor) close() {
	e.mu.Lock()
	clients := slices.Clone(e.clients)
	e.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(e.ctx), settleTime)
	defer cancel()
	// The peer's first session does not end while a child is paused.
	for _, client := range slices.Backward(clients) {
		_ = client.Do(ctx, "disconnect", object{"terminateDebuggee": true}, nil) // it may be over already
		client.Close()
	}
}

type editorConn struct {
	net.Conn
	deaf *sync.RWMutex
}

func (c editorConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	c.deaf.RLock()
	defer c.deaf.RUnlock()
	return n, err
}

func (e *editor) connect(request string, config object) error {
	conn, err := new(net.Dialer).DialContext(e.ctx, "tcp", e.address)
	if err != nil {
		return err
	}
	e.mu.Lock()
	index := len(e.clients)
	client := dapclient.New(editorConn{conn, &e.deaf}, dapclient.Options{
		OnEvent: func(event dapclient.Event) { e.observe(index, event) }, OnRequest: e.startChild,
	})
	e.clients = append(e.clients, client)
	e.mu.Unlock()
	_, err = client.Initialize(e.ctx, object{
		"adapterID": "pwa-node", "pathFormat": "path", "linesStartAt1": true, "columnsStartAt1": true, "supportsStartDebuggingRequest": true,
	})
	if err != nil {
		return err
	}
	return client.Start(e.ctx, request, config, func(ctx context.Context) error {
		for _, file := range e.breakpoints {
			if _, err := client.SetBreakpoints(ctx, file); err != nil {
				return err
			}
		}
		return nil
	})
}

// startChild answers startDebugging, by which the peer asks for a connection for each process.
func (e *editor) startChild(_ context.Context, command string, arguments json.RawMessage) (any, error) {
	var child dap.StartDebuggingRequestArguments
	if err := json.Unmarshal(arguments, &child); err != nil || command != "startDebugging" {
		return nil, fmt.Errorf("unexpected request %s", command)
	}
	go func() {
		if err := e.connect(child.Request, child.Configuration); err != nil {
			e.end(err)
		}
	}()
	return object{}, nil
}

func (e *editor) end(err error) {
	select {
	case e.ended <- err:
	default:
	}
}

func (e *editor) observe(index int, event dapclient.Event) {
	switch event.Name {
	case "stopped":
		var body dap.StoppedEventBody
		_ = event.Decode(&body) // without a thread, the next request fails
		e.mu.Lock()
		client := e.clients[index]
		e.mu.Unlock()
		e.stops <- stop{client, body.ThreadId}
	case "terminated":
		e.end(nil)
	case "output":
		hits := strings.Count(string(event.Body), hitWord)
		if e.hits.Add(int64(hits)); hits == 0 {
			e.lastWords.Store(string(event.Body))
		}
	case "exited":
		e.lastWords.Store(fmt.Sprintf("%.2000v %s", e.lastWords.Load(), event.Body))
	}
}

func (e *editor) awaitStop() error {
	select {
	case e.at = <-e.stops:
		return nil
	case err := <-e.ended:
		return errors.Join(fmt.Errorf("the program did not stop, and ended with %.3000v", e.lastWords.Load()), err)
	case <-e.ctx.Done():
		return fmt.Errorf("waiting for a stop: %w", e.ctx.Err())
	}
}

func (e *editor) awaitEnd() error {
	select {
	case err := <-e.ended:
		return err
	case <-e.ctx.Done():
		return fmt.Errorf("waiting for the program's end: %w", e.ctx.Err())
	}
}

func (e *editor) topFrame() (dap.StackFrame, error) {
	stack, err := e.at.client.StackTrace(e.ctx, dap.StackTraceArguments{ThreadId: e.at.thread, Levels: 20})
	if err != nil {
		return dap.StackFrame{}, err
	}
	if len(stack.StackFrames) == 0 || stack.StackFrames[0].Source == nil || !strings.HasSuffix(stack.StackFrames[0].Source.Path, ".ts") {
		return dap.StackFrame{}, fmt.Errorf("the stop is not in TypeScript: %+v", stack.StackFrames)
	}
	return stack.StackFrames[0], nil
}

// awaitBreakpoint waits for a stop, and checks that it is on a breakpoint's own line.
func (e *editor) awaitBreakpoint() error {
	if err := e.awaitStop(); err != nil {
		return err
	}
	top, err := e.topFrame()
	if err != nil {
		return err
	}
	for _, file := range e.breakpoints {
		for _, breakpoint := range file.Breakpoints {
			if file.Source.Path == top.Source.Path && breakpoint.Line == top.Line {
				return nil
			}
		}
	}
	return fmt.Errorf("stopped at %s:%d, which has no breakpoint", top.Source.Path, top.Line)
}

// locals asks what an editor asks at each stop: the stack, the scopes and the innermost scope's variables.
func (e *editor) locals() ([]dap.Variable, error) {
	top, err := e.topFrame()
	if err != nil {
		return nil, err
	}
	scopes, err := e.at.client.Scopes(e.ctx, dap.ScopesArguments{FrameId: top.Id})
	if err != nil || len(scopes.Scopes) == 0 {
		return nil, errors.Join(errors.New("no scopes"), err)
	}
	listed, err := e.at.client.Variables(e.ctx, dap.VariablesArguments{VariablesReference: scopes.Scopes[0].VariablesReference})
	if err != nil || len(listed.Variables) < 3 {
		return nil, errors.Join(fmt.Errorf("too few locals: %+v", listed.Variables), err)
	}
	return listed.Variables, nil
}

func (e *editor) step(inspect bool) error {
	err := e.at.client.Next(e.ctx, dap.NextArguments{ThreadId: e.at.thread})
	if err == nil {
		err = e.awaitStop()
	}
	if err == nil && inspect {
		_, err = e.locals()
	}
	return err
}

// awaitHits fails unless every hit of the logpoints arrives.
func (e *editor) awaitHits(count int) error {
	if err := poll(e.ctx, func() bool { return e.hits.Load() >= int64(count) }); err != nil {
		return fmt.Errorf("%d of %d logpoint hits arrived: %w", e.hits.Load(), count, err)
	}
	return nil
}
