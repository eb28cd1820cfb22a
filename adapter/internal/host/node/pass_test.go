package node_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/journal"
)

func TestMain(m *testing.M) {
	launch.RunHelperProcess()
	m.Run()
}

// marker stands in a text where the pass puts a call. What follows it, up to the comment's end, is sent.
const marker = "/*send "

type passed struct {
	mu            sync.Mutex
	sent, refused []string
	offered       []string
}

func (p *passed) note(list *[]string, entry string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, entry)
}

func (p *passed) pass(root string) *rewrite.Pass {
	return &rewrite.Pass{
		Root: root, Skip: []string{"/node_modules/"}, Global: "__seen",
		Runtime: `(require, send) => ({ send: (text) => send(require("node:path").basename(text)) })`,
		Rewrite: func(_ context.Context, loading rewrite.Loading) (instrument.Edits, error) {
			p.note(&p.offered, filepath.Base(loading.URL))
			at := strings.Index(loading.Text, marker)
			if at < 0 {
				return nil, nil
			}
			word, _, _ := strings.Cut(loading.Text[at+len(marker):], "*/")
			return instrument.Edits{{At: at, Text: fmt.Sprintf(`__seen.send("%s");`, word)}}, nil
		},
		Refused: func(url string, _ error) { p.note(&p.refused, filepath.Base(url)) },
		Received: func(from rewrite.Thread, text string) {
			p.note(&p.sent, fmt.Sprint(text, " ", from.Side, " ", from.PID != 0))
		},
	}
}

func runUnder(t *testing.T, pass *rewrite.Pass, spec launch.NodeSpec) (output string) {
	ended := make(chan struct{})
	var written strings.Builder
	program, err := node.Launch(t.Context(), engine.Options{
		Logger: zap.NewNop(), Sequence: new(journal.Sequence), NoDebugger: true, Pass: pass,
		Observe: func(event engine.Event) {
			switch event := event.(type) {
			case engine.Wrote:
				written.WriteString(event.Text)
			case engine.Ended:
				close(ended)
			}
		},
	}, spec, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Session.Close()
	program.Session.Release()
	<-ended
	return written.String()
}

func TestAPassReachesEachTextUnseen(t *testing.T) {
	root, err := filepath.Abs("testdata/pass")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append([]string{"node"}, filepath.SplitList(os.Getenv("STEPGATE_TEST_NODES"))...) {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			name = filepath.Join(name, "node")
		}
		version, _ := exec.CommandContext(t.Context(), name, "--version").Output() // Without it, the run fails too.
		t.Run(strings.TrimSpace(string(version)), func(t *testing.T) {
			t.Parallel()
			args := []string{"--no-warnings", "--experimental-vm-modules", filepath.Join(root, "main.cjs")}
			alone, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, alone)
			}
			var p passed
			if output := runUnder(t, p.pass(root), launch.NodeSpec{Executable: name, Args: args, Dir: root}); output != string(alone) {
				t.Errorf("it prints alone:\n%s\nand under the pass:\n%s", alone, output)
			}
			want := []string{"shared server true", "shared server true", "shared worker true"}
			for _, word := range strings.Fields("required imported typeless script context function vm-module large hooked evaluated") {
				want = append(want, word+" server true")
			}
			if strings.Contains(string(alone), "has types") {
				want = append(want, "typed server true")
			}
			slices.Sort(want)
			if slices.Sort(p.sent); !slices.Equal(p.sent, want) {
				t.Errorf("received %q, want %q", p.sent, want)
			}
			if !slices.Equal(p.refused, []string{"broken.js", "cached.js"}) {
				t.Errorf("refused %q", p.refused)
			}
			if count := len(slices.DeleteFunc(p.offered, func(name string) bool { return name != "typeless.js" && name != "unwanted.js" })); count != 1 {
				t.Errorf("typeless.js and unwanted.js were offered %d times in all", count)
			}
		})
	}
}
