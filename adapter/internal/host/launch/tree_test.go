//go:build unix

package launch_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"stepgate/adapter/internal/host/launch"
)

// family prints the PIDs of descendants that each try another way to be left behind.
const family = `
	const cp = require("child_process");
	if (process.argv[2] === "held") return;
	const orphan = (command, options) => Number(cp.execSync(command + " >/dev/null 2>&1 & echo $!", options));
	const pids = [
		process.pid,
		cp.spawn("node", ["main.js", "held"], { detached: true, stdio: "ignore" }).pid,
		cp.spawn("/bin/sleep", ["600"], { detached: true, stdio: "ignore", env: {} }).pid,
		orphan("/bin/sleep 600", { env: {} }),
		orphan("trap '' TERM; /bin/sleep 600", { detached: true }),
	];
	console.log(pids.join(" "));`

func isRunning(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

func parsePIDs(t *testing.T, line string, count int) []int {
	t.Helper()
	var pids []int
	for _, word := range strings.Fields(line) {
		pid := must(strconv.Atoi(word))(t)
		want(t, "running at first: "+word, isRunning(pid), true)
		pids = append(pids, pid)
	}
	want(t, "the number of processes", len(pids), count)
	return pids
}

func scratchIn(t *testing.T, dir string) string {
	t.Helper()
	return strings.Join(must(filepath.Glob(filepath.Join(dir, "[^.]*")))(t), " ")
}

func wantNoScratch(t *testing.T, dir string) {
	t.Helper()
	want(t, "what is left", scratchIn(t, dir), "")
}

// ownTempDir sets TMPDIR to an empty folder, with a path short enough for Chrome's socket.
func ownTempDir(t *testing.T) string {
	t.Helper()
	dir := must(os.MkdirTemp("/tmp", "sg"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	return dir
}

// startFamily returns once the root runs and its Node child is held.
func startFamily(t *testing.T, dir string) *run {
	t.Helper()
	r := startHeld(t, launch.NodeSpec{Dir: dir, Args: []string{"main.js"}})
	go debug(t.Context(), receive(t, r.Inspectors(), "the root").URL)
	receive(t, r.Inspectors(), "the child")
	r.awaitOutput("\n")
	return r
}

func TestStopEndsTheWholeTree(t *testing.T) {
	dir := project(t, map[string]string{"main.js": family})
	bystander := start(t, script(t, `setInterval(() => {}, 1000)`))
	tmp := ownTempDir(t)
	r := startFamily(t, dir)
	pids := parsePIDs(t, r.text("stdout"), 5)
	r.Stop(t.Context())
	r.Stop(t.Context())
	for i, pid := range pids {
		want(t, fmt.Sprintf("process %d running", i), isRunning(pid), false)
	}
	r.wantExit(128 + 15)
	wantNoScratch(t, tmp)
	_, open := <-r.Inspectors()
	want(t, "Inspectors open", open, false)
	want(t, "another launch running", isRunning(bystander.PID()), true)
}

func TestStopLetsAProgramCleanUp(t *testing.T) {
	r := start(t, script(t, `
		process.on("SIGTERM", () => {
			console.log(require("child_process").execSync("node -p 6*7").toString().trim());
			process.exit(5);
		});
		setInterval(() => {}, 1000);
		console.log("ready")`))
	r.awaitOutput("ready")
	r.Stop(t.Context())
	r.wantExit(5)
	r.wantOutput("ready\n42\n", "")
	want(t, "the number of processes held", len(r.seen()), 1)
}

func TestLaunchesLeaveNoDescriptor(t *testing.T) {
	spec := script(t, "")
	round := func() int {
		r := startHeld(t, spec)
		receive(t, r.Inspectors(), "the inspector")
		r.Stop(t.Context())
		return len(must(os.ReadDir("/dev/fd"))(t))
	}
	if first, second := round(), round(); second > first {
		t.Errorf("%d descriptors are open after one launch, and %d after two", first, second)
	}
}

// TestVictim is the stepgate that other tests kill. It prints the PIDs of what it has launched.
func TestVictim(t *testing.T) {
	switch what := os.Getenv("VICTIM_LAUNCHES"); what {
	case "":
		return
	case "chrome":
		fmt.Println(must(launch.StartChrome(t.Context(), launch.ChromeSpec{Headless: true, Args: []string{offline}}))(t).PID())
	default:
		fmt.Print(startFamily(t, what).text("stdout"))
	}
	_, _ = os.Stdin.Read(make([]byte, 1))
}

func wantNothingSurvivesSIGKILL(t *testing.T, launches string, count int) {
	t.Helper()
	tmp := ownTempDir(t)
	victim := exec.CommandContext(context.WithoutCancel(t.Context()), must(os.Executable())(t), "-test.run=^TestVictim$")
	victim.Env = append(os.Environ(), "VICTIM_LAUNCHES="+launches)
	victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, stdout := must(victim.StdinPipe())(t), must(victim.StdoutPipe())(t)
	defer stdin.Close()
	want(t, "the error", victim.Start(), nil)
	pids := parsePIDs(t, must(bufio.NewReader(stdout).ReadString('\n'))(t), count)
	want(t, "a scratch folder in use", scratchIn(t, tmp) != "", true)

	want(t, "the error", syscall.Kill(-victim.Process.Pid, syscall.SIGKILL), nil)
	_ = victim.Wait()
	eventually(t, "every process has ended", func() bool { return !slices.ContainsFunc(pids, isRunning) })
	eventually(t, "the temporary files are gone", func() bool { return scratchIn(t, tmp) == "" })
}

func TestNoProgramSurvivesOurSIGKILL(t *testing.T) {
	wantNothingSurvivesSIGKILL(t, project(t, map[string]string{"main.js": family}), 5)
}

func TestClearStaleTakesOnlyTheFoldersOfTheDead(t *testing.T) {
	tmp := ownTempDir(t)
	dead := exec.CommandContext(t.Context(), "true")
	want(t, "the error", dead.Run(), nil)
	folder := func(pid int, rest string) string {
		dir := filepath.Join(tmp, fmt.Sprintf("stepgate-chrome-%d-%s", pid, rest))
		want(t, "the error", os.MkdirAll(filepath.Join(dir, "profile"), 0o700), nil)
		return dir
	}
	folder(dead.Process.Pid, "aaaaaaaaaa")
	kept := []string{folder(os.Getpid(), "bbbbbbbbbb"), folder(dead.Process.Pid, "notes"), folder(dead.Process.Pid, "cccccccccc")}
	locked := must(os.Open(kept[2]))(t)
	defer locked.Close()
	want(t, "the error", syscall.Flock(int(locked.Fd()), syscall.LOCK_EX), nil)

	launch.ClearStale()
	slices.Sort(kept)
	want(t, "what is left", scratchIn(t, tmp), strings.Join(kept, " "))
}
