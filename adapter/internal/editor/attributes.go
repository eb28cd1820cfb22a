package editor

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/protocol"
)

const (
	// editorsOwn holds the attributes that an editor acts on, or adds to every configuration.
	editorsOwn = "type name request cwd presentation preLaunchTask postDebugTask internalConsoleOptions serverReadyAction debugServer windows linux osx token hitEvents "
	// forAnyProgram holds those that count wherever a configuration opens a session of its own.
	forAnyProgram = "timeout skipFiles outFiles localRoot remoteRoot webRoot sourceMapPathOverrides port "
)

// alwaysSo holds the values that describe what stepgate does anyway.
var alwaysSo = map[string]string{
	"protocol": `"inspector"`, "console": `"internalConsole"`, "outputCapture": `"console"`,
	"sourceMaps": "true", "smartStep": "true", "autoAttachChildProcesses": "true", "showAsyncStacks": "true",
	"restart": "false", "stopOnEntry": "false", "noDebug": "false", "continueOnAttach": "false", "session": "false", "record": "false",
}

// attributes returns the names that have an effect on this way of opening a session, between spaces.
func (o opening) attributes() string {
	switch kind, _ := kindOf(o.config); {
	case o.plays() && !o.launch:
		return editorsOwn + "recording stopOnEntry"
	case o.joins():
		return editorsOwn + "session"
	case kind == protocol.KindBrowser && o.launch:
		return editorsOwn + forAnyProgram + "url file runtimeExecutable runtimeArgs userDataDir noDebug record"
	case kind == protocol.KindBrowser:
		return editorsOwn + forAnyProgram + "address url file urlFilter"
	case o.launch:
		return editorsOwn + forAnyProgram + "program args runtimeExecutable runtimeArgs env envFile stopOnEntry console outputCapture noDebug record"
	case o.reattaches():
		return editorsOwn + forAnyProgram + "address continueOnAttach restart"
	}
	return editorsOwn + forAnyProgram + "address continueOnAttach processId websocketAddress"
}

// ignoredAttributes returns the names in a configuration that have no effect.
func ignoredAttributes(raw json.RawMessage, how opening) []string {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(raw, &given) // It has been decoded once already.
	used := strings.Fields(how.attributes())
	maps.DeleteFunc(given, func(name string, value json.RawMessage) bool {
		return strings.HasPrefix(name, "__") || slices.Contains(used, name) || string(value) == "null" || string(value) == alwaysSo[name]
	})
	return slices.Sorted(maps.Keys(given))
}
