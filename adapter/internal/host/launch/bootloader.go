package launch

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
)

//go:embed boot/*.cjs
var bootModules embed.FS

// The files in a Node launch's scratch folder. The bootloader knows these names too.
const (
	bootloaderFile = "bootloader.cjs"
	// settingsFile is for the wrapper in an editor's terminal. Once it is gone, no process is held.
	settingsFile = "settings.json"
	mailboxFile  = "mailbox"
)

// bootSettings is the bootloader's Settings.
type bootSettings struct {
	Launch       string   `json:"launch"`
	Preload      string   `json:"preload"`
	DenoPreload  string   `json:"denoPreload"`
	DenoProject  bool     `json:"denoProject"`
	Restricted   string   `json:"restricted"`
	OtherRuntime string   `json:"otherRuntime"`
	Port         int      `json:"port"`
	Pipes        []string `json:"pipes"`
	Marker       string   `json:"marker"`
	MarkConsole  bool     `json:"markConsole"`
	Network      string   `json:"network"`
}

func newBootSettings(dir string, spec NodeSpec) bootSettings {
	return bootSettings{
		Launch: filepath.Base(dir), Preload: preloadOption(dir), Restricted: restrictedPattern, OtherRuntime: otherRuntimePattern,
		DenoPreload: denoOption(dir), DenoProject: isDenoProject(spec.Dir),
		Port: spec.InspectPort, Pipes: []string{}, Network: networkOf(os.Getpid()),
		Marker: newMarker(), MarkConsole: spec.MarkConsole && spec.Terminal == nil && spec.RunInTerminal == nil,
	}
}

// bootloaderFrame takes the modules and the settings. Under the name in its last
// line, stacks and stepping treat the code as one of Node's internals.
const bootloaderFrame = `'use strict';
const modules = {%s};
const load = Object.assign((name) => {
  const own = modules[name];
  if (own && !own.exports) own(own, load);
  return own ? own.exports : require(name);
}, require);
try { load('./main.cjs').start(%s); } catch {}
//# sourceURL=node:internal/stepgate/bootloader
`

// bundleBootloader joins the modules and their settings in one file, since
// Node's permission model lets a process read nothing but the preload itself.
func bundleBootloader(settings []byte) []byte {
	var modules []byte
	names, _ := fs.Glob(bootModules, "boot/*")
	for _, name := range names {
		text, _ := bootModules.ReadFile(name)
		modules = fmt.Appendf(modules, "'.%s'(module, require) {\n%s},\n", strings.TrimPrefix(name, "boot"), text)
	}
	return fmt.Appendf(nil, bootloaderFrame, modules, settings)
}

func installBootloader(dir string, settings bootSettings) error {
	encoded, err := json.Marshal(settings)
	path := filepath.Join(dir, bootloaderFile)
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, settingsFile), encoded, 0o600),
		os.WriteFile(path, bundleBootloader(encoded), 0o600),
		// A child that runs as another user would die of a preload that it cannot
		// read. It can open nothing else here, and so runs undebugged.
		os.Chmod(path, 0o644),
		os.Chmod(dir, 0o711),
	)
	if err != nil {
		return scratchError(err)
	}
	return nil
}

// addBootloaderPipe tells the bootloader in dir, if there is one, of a pipe that we read.
func addBootloaderPipe(dir string, pipe *os.File) error {
	encoded, err := os.ReadFile(filepath.Join(dir, settingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var settings bootSettings
	if err = errors.Join(err, json.Unmarshal(encoded, &settings)); err != nil {
		return scratchError(err)
	}
	settings.Pipes = append(settings.Pipes, pipeIdentity(pipe))
	return installBootloader(dir, settings)
}

// checkInspectPort fails early on a port that Node would only warn about.
func checkInspectPort(ctx context.Context, spec NodeSpec) error {
	if spec.InspectPort == 0 || spec.NoDebug {
		return nil
	}
	if err := checkPort(spec.InspectPort); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(spec.InspectPort)))
	if err != nil {
		return protocol.Errorf(protocol.CodeLaunchFailed, "the inspector cannot use port %d: %v. Choose another, or leave it out to get a free one.", spec.InspectPort, err)
	}
	_ = listener.Close()
	return nil
}
