package adapter

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

func TestLaunchConfigurationsStayInTheWorkspace(t *testing.T) {
	inside, err := filepath.EvalSymlinks(t.TempDir())
	outside := filepath.Join(t.TempDir(), "app.js")
	if err := errors.Join(err, os.WriteFile(outside, nil, 0o600), os.WriteFile(filepath.Join(inside, "app.js"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	hub := New(Options{})
	defer hub.Close()
	grant := policy.Full()
	grant.Workspace.Root = inside
	ours, theirs := net.Pipe()
	go func() { _ = hub.Serve(t.Context(), theirs, grant) }()
	client := dapclient.New(ours, dapclient.Options{})
	defer client.Close()
	for _, config := range []map[string]string{
		{"program": outside}, {"program": "app.js", "envFile": outside}, {"runtimeExecutable": outside}, {"program": "app.js", "cwd": ".."},
		{"type": "chrome", "file": outside}, {"type": "chrome", "userDataDir": outside}, {"type": "chrome", "runtimeExecutable": outside},
	} {
		err := client.Do(t.Context(), "launch", config, nil)
		if failure, _ := errors.AsType[*protocol.Error](err); failure == nil || failure.Code != protocol.CodeDenied {
			t.Fatalf("launch %v gave %v", config, err)
		}
	}
	for _, c := range []struct {
		request string
		config  map[string]any
	}{
		{"launch", map[string]any{"program": outside, "record": true}}, {"launch", map[string]any{"file": outside, "record": true}},
		{"attach", map[string]any{"recording": outside}}, {"attach", map[string]any{"recording": "app.js", "cwd": filepath.Dir(outside)}},
	} {
		err := client.Do(t.Context(), c.request, c.config, nil)
		if failure, _ := errors.AsType[*protocol.Error](err); failure == nil || failure.Code != protocol.CodeDenied {
			t.Fatalf("%s %v gave %v", c.request, c.config, err)
		}
	}
}
