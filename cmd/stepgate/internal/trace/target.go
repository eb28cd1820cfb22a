package trace

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

// Target is the program to trace. Exactly one way of naming it may be used,
// but Attach with URL picks a page in a browser that is already running.
type Target struct {
	Command  []string
	PID      int
	Attach   string
	URL      string
	Headless bool
}

// address greets the adapter, and names the target in a trace's arguments.
func (t Target) address(ctx context.Context, client *dapclient.Client, args *protocol.LiveTraceArgs) error {
	ways := slices.DeleteFunc([]bool{len(t.Command) > 0, t.PID != 0, t.Attach != "" || t.URL != ""}, func(used bool) bool { return !used })
	if len(ways) != 1 {
		return errors.New("name one program to trace: a command after --, or --pid PID, --attach HOST:PORT or --url URL")
	}
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("finding the working folder: %w", err)
	}
	if _, err := client.Initialize(ctx, dap.InitializeRequestArguments{ClientID: "stepgate-trace", AdapterID: "stepgate", LinesStartAt1: true, ColumnsStartAt1: true, PathFormat: "path"}); err != nil {
		return err
	}
	switch {
	case len(t.Command) > 0:
		args.Command, args.Args = t.Command[0], t.Command[1:]
	case t.PID != 0:
		// A line's file is shown from here, and a table's from the program's own folder.
		if args.PID = t.PID; len(args.Messages) > 0 {
			args.Cwd = dir
		}
	case t.Attach == "":
		args.URL, args.Window = t.URL, !t.Headless && (runtime.GOOS != "linux" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "")
	default:
		inspector, err := parseInspector(t.Attach)
		if err != nil || t.URL == "" {
			args.Inspector = &inspector
			return err
		}
		// A page that is open already is found as an editor finds it. The trace then takes that session.
		config := protocol.LaunchConfig{
			Type: "chrome", URL: t.URL, Cwd: dir, WebRoot: dir, ContinueOnAttach: true, WebsocketAddress: inspector.URL, Address: inspector.Host,
		}
		if inspector.Port != 0 {
			config.Port = protocol.Numeral(strconv.Itoa(inspector.Port))
		}
		return client.Start(ctx, "attach", config, func(context.Context) error { return nil })
	}
	return nil
}

func parseInspector(address string) (protocol.AttachNodeArgs, error) {
	if strings.HasPrefix(address, "ws://") || strings.HasPrefix(address, "wss://") {
		return protocol.AttachNodeArgs{URL: address}, nil
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return protocol.AttachNodeArgs{}, fmt.Errorf("--attach %s: expected HOST:PORT, a port, or a ws:// URL", address)
	}
	return protocol.AttachNodeArgs{Host: host, Port: int(number)}, nil
}
