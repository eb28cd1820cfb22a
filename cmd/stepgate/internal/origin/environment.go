package origin

import (
	"os"
	"runtime"
	"strings"
)

// Withheld says what the client of that name keeps from its servers' environment, and how
// to get it back. It returns "" if there is no sign of that. A client withholds
// variables on purpose, so stepgate never fetches them from elsewhere.
func Withheld(client string) string {
	const ifSo = ". If this works in a terminal, give what it needs in env, run it with `stepgate call` in a shell, or have the user add the variable to "
	switch client = strings.ToLower(client); {
	case strings.Contains(client, "codex"):
		return "Codex passes stepgate only a few environment variables" + ifSo + "env_vars of [mcp_servers.stepgate] in ~/.codex/config.toml"
	case strings.Contains(client, "gemini"):
		return "Gemini CLI keeps environment variables that may be secret, such as DATABASE_URL, from stepgate" + ifSo + "env of the stepgate entry in ~/.gemini/settings.json"
	// Every shell sets one of these, and a client that passes on a fixed list leaves both out.
	case strings.Contains(client, "copilot"), runtime.GOOS != "windows" && os.Getenv("PWD") == "" && os.Getenv("SHLVL") == "":
		return "stepgate was started without a shell's environment variables" + ifSo + "env of stepgate's entry in the client's MCP settings"
	}
	return ""
}
