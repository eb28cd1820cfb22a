// Package trace prints what a program does in a terminal: lines as they are
// hit, or tables at the end. It is a DAP client.
package trace

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

// Options says what to trace and for how long.
type Options struct {
	Target Target
	// Places holds the words of the command line: FILE#function, or FILE:LINE and perhaps a template.
	Places []string
	// When is the condition of every place, and Lines adds the lines that each function's calls ran.
	When  string
	Lines bool
	// Others holds the probes that have no place.
	Others  []protocol.Probe
	Trigger *protocol.Trigger
	// MaxHits and For end the trace, unless they are 0.
	MaxHits, MaxRows int
	For              time.Duration
	JSON             bool
	// Interrupt is the cause with which Ctrl-C ends Run's context.
	Interrupt error
	// Hits go to Stdout, and everything else that the trace has to say to Stderr.
	Stdout, Stderr *os.File
}

// Trace is a trace that is ready to run, once.
type Trace struct {
	options Options
	client  *dapclient.Client
	view    view
}

// view is a way to show hits.
type view interface {
	// handle gets the adapter's events, in order.
	handle(dapclient.Event)
	// show watches the program until the trace ends, and returns the exit code for stepgate.
	show(ctx context.Context) (int, error)
}

// New checks the options. Lines that all have templates are printed as they are hit, and anything else as tables.
func New(options Options) (*Trace, error) {
	points, err := parsePoints(options.Places)
	if err != nil {
		return nil, err
	}
	t := &Trace{options: options}
	if options.Trigger != nil || len(options.Others) > 0 || slices.ContainsFunc(points, func(p point) bool { return p.template == nil }) {
		t.view, err = newSurvey(t, points)
	} else {
		t.view, err = newLines(t, points)
	}
	return t, err
}

// Run traces until the program exits, a limit is reached or ctx ends, and
// closes conn. It returns the exit code for stepgate.
func (t *Trace) Run(ctx context.Context, conn io.ReadWriteCloser) (int, error) {
	t.client = dapclient.New(conn, dapclient.Options{OnEvent: t.view.handle})
	defer t.client.Close()
	code, err := t.view.show(ctx)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return 0, errors.New(refusal.Message)
	}
	return code, err
}

func (t *Trace) launched() bool { return len(t.options.Target.Command) > 0 }

// initialize greets the adapter, and returns the request that opens the target as an editor would.
func (t *Trace) initialize(ctx context.Context) (request string, config protocol.LaunchConfig, err error) {
	if request, config, err = t.options.Target.request(); err == nil {
		_, err = t.client.Initialize(ctx, dap.InitializeRequestArguments{
			ClientID: "stepgate-trace", AdapterID: "stepgate", LinesStartAt1: true, ColumnsStartAt1: true, PathFormat: "path",
		})
	}
	return request, config, err
}
