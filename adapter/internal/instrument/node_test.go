package instrument

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// judge is a Node process that compiles or runs what it is sent.
type judge struct {
	in  *json.Encoder
	out *json.Decoder
}

type verdict struct {
	Error, Result, Outcomes string
	Lines                   int
	Stops                   []stop
	// Passes counts those of each stop, by its offset.
	Passes map[int]int
}

func startNode(t testing.TB) *judge { return startJudge(t, "node") }

func startJudge(t testing.TB, node string) *judge {
	t.Helper()
	command := exec.Command(node, "--experimental-vm-modules", "--no-warnings", "testdata/judge.cjs") //nolint:noctx // It ends with its input.
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatalf("these tests need node: %v", err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		_ = command.Wait()
	})
	return &judge{json.NewEncoder(in), json.NewDecoder(out)}
}

func (j *judge) ask(t testing.TB, how, text string) (answer verdict) {
	t.Helper()
	if err := j.in.Encode([]string{how, text}); err != nil {
		t.Fatal(err)
	}
	if err := j.out.Decode(&answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

// maxStoppedBytes bounds the files that also get code at each of V8's stops, which takes long to list.
const maxStoppedBytes = 300_000

func TestRealPackagesDoTheSame(t *testing.T) {
	modules, _ := filepath.Abs("../../../testdata/node_modules")
	for name, code := range map[string]string{
		"typescript": "typescript/lib/typescript.js", "acorn": "acorn/dist/acorn.js", "terser": "terser/dist/bundle.min.js",
		"yaml": "yaml/dist", "handlebars": "handlebars/dist/cjs", "semver": "semver",
	} {
		t.Run(name, func(t *testing.T) {
			dir, copies, node, placed, refused := t.TempDir(), map[string]string{}, startNode(t), 0, 0
			err := filepath.WalkDir(filepath.Join(modules, code), func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() || filepath.Ext(path) != ".js" {
					return err
				}
				text, err := os.ReadFile(path)
				if err != nil {
					return err
				}
				script, err := Read(string(text), FunctionBody)
				if err != nil {
					return err
				}
				points := everywhere(script)
				if len(text) < maxStoppedBytes {
					lines, without := atStops(script, node.ask(t, "stops", string(text)).Stops)
					points, placed, refused = append(points, lines...), placed+len(lines), refused+len(without)
				}
				edits, err := script.Rewrite(points)
				if err != nil {
					return err
				}
				copies[path] = filepath.Join(dir, strconv.Itoa(len(copies)))
				return os.WriteFile(copies[path], []byte(edits.Apply(string(text))), 0o600)
			})
			if err != nil {
				t.Fatalf("%v; run make packages", err)
			}
			run := func(copies map[string]string) (output []byte, seen struct{ Lines, Entered, Left int }) {
				list, _ := json.Marshal(copies)
				command := exec.CommandContext(t.Context(), "node", "testdata/packages.cjs", modules, name)
				var counts bytes.Buffer
				command.Stdin, command.Stderr = bytes.NewReader(list), &counts
				output, err := command.Output()
				if err != nil || json.Unmarshal(counts.Bytes(), &seen) != nil {
					t.Fatalf("%v: %.2000s", err, &counts)
				}
				return output, seen
			}
			want, _ := run(map[string]string{})
			got, seen := run(copies)
			if !bytes.Equal(got, want) || len(want) < 100 {
				t.Errorf("alone it prints %d bytes, and rewritten %d others:\n%.500s\n%.500s", len(want), len(got), want, got)
			}
			if seen.Lines < 1000 || seen.Entered < 100 || seen.Left != seen.Entered {
				t.Errorf("the points saw %+v", seen)
			}
			if refused*20 > placed {
				t.Errorf("%d stops took code, and %d did not", placed, refused)
			}
			t.Logf("%d files, %+v, %d stops and %d refused", len(copies), seen, placed, refused)
		})
	}
}
