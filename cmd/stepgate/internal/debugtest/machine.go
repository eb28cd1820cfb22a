package debugtest

import (
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It is long because only a failing test spends it.
const Patience = 60 * time.Second

// Interruptible is a flag for a Node program that must answer from an endless loop.
// Node 22 hears no debugger in a loop that it optimises after a stop in that function.
const Interruptible = "--no-opt"

// Skip skips a test for something that this machine lacks, or fails it in CI.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// NeedUnix skips a test of something that Windows does not have, also in CI.
func NeedUnix(t testing.TB, what string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skipf("Windows has no %s", what)
	}
}

// Eventually polls for a state that no event announces.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(Patience, holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func poll(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Node is an installed Node.js.
type Node struct {
	Path         string
	Major, Minor int
}

// CapturesStacks is false on Node 26, where stepgate turns off a capture that
// can crash it. Console calls then have no place, and stacks end at an await.
func (n Node) CapturesStacks() bool { return n.Major != 26 }

// installedNodes lists the Node on PATH, then those that STEPGATE_TEST_NODES
// names, as executables or as their folders. Each major version comes once.
var installedNodes = sync.OnceValues(func() ([]Node, error) {
	var nodes []Node
	for _, name := range append([]string{"node"}, filepath.SplitList(os.Getenv("STEPGATE_TEST_NODES"))...) {
		if info, err := os.Stat(name); err == nil && info.IsDir() && name != "node" {
			name = filepath.Join(name, "node")
		}
		path, err := exec.LookPath(name)
		if err != nil {
			return nil, err
		}
		version, err := exec.Command(path, "--version").Output()
		if err != nil {
			return nil, fmt.Errorf("%s --version: %w", path, err)
		}
		node := Node{Path: path}
		if _, err := fmt.Sscanf(string(version), "v%d.%d", &node.Major, &node.Minor); err != nil {
			return nil, fmt.Errorf("%s --version printed %q: %w", path, version, err)
		}
		if !slices.ContainsFunc(nodes, func(known Node) bool { return known.Major == node.Major }) {
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
})

// Nodes returns the versions of Node to test on. The one on PATH is first.
func Nodes(t testing.TB) []Node {
	t.Helper()
	nodes, err := installedNodes()
	if err != nil {
		Skip(t, "this test needs Node.js: %v", err)
	}
	return nodes
}

// EachNode runs a subtest, with its own copy of a fixture, on the Node on PATH and on one of the others.
// The test's name picks that, so the versions share the tests. STEPGATE_TEST_EVERY_NODE makes it EveryNode.
func EachNode(t *testing.T, fixture string, test func(t *testing.T, project *Project)) {
	t.Helper()
	nodes := Nodes(t)
	if others := nodes[1:]; len(others) > 1 && os.Getenv("STEPGATE_TEST_EVERY_NODE") == "" {
		nodes = []Node{nodes[0], others[int(crc32.ChecksumIEEE([]byte(t.Name()))>>1)%len(others)]}
	}
	onNodes(t, nodes, fixture, test)
}

// EveryNode is EachNode on all versions, for a test of what depends on Node's internals.
func EveryNode(t *testing.T, fixture string, test func(t *testing.T, project *Project)) {
	t.Helper()
	onNodes(t, Nodes(t), fixture, test)
}

func onNodes(t *testing.T, nodes []Node, fixture string, test func(t *testing.T, project *Project)) {
	t.Helper()
	for _, node := range nodes {
		t.Run(fmt.Sprint("node", node.Major), func(t *testing.T) {
			project := Fixture(t, fixture)
			project.Node = node
			test(t, project)
		})
	}
}

// Chromium returns the path of the browser to test with.
func Chromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{
		os.Getenv("CHROME_PATH"), "chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", `C:\Program Files\Google\Chrome\Application\chrome.exe`,
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Skip(t, "this test needs Chromium or Chrome: install one, or set CHROME_PATH")
	return ""
}

// ChromiumFlags keep a browser under test off the network and the GPU.
func ChromiumFlags() []string {
	return []string{
		"--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
	}
}
