package editor

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/protocol"
)

// environment returns envFile's variables with env's over them.
func (e *editor) environment(r *dispatch.Request, config protocol.LaunchConfig, dir string) (map[string]*string, error) {
	env := map[string]*string{}
	if config.EnvFile != "" {
		path := access.Absolute(dir, config.EnvFile)
		if err := r.Grant.PermitPath(path); err != nil {
			return nil, err
		}
		data, err := r.Grant.Root().ReadFile(path)
		if os.IsNotExist(err) {
			e.conn.Say("console", fmt.Sprintf("stepgate: envFile %s does not exist, and is passed over", path))
		} else if err != nil {
			return nil, protocol.Errorf(protocol.CodeInvalidArg, "envFile cannot be read (%v); fix its path or its permissions", err)
		}
		env = parseEnvFile(decodeText(data))
	}
	for name, value := range config.Env {
		switch value := value.(type) {
		case nil:
			env[name] = nil
		case string:
			env[name] = &value
		default:
			text, _ := json.Marshal(value)
			env[name] = new(string(text))
		}
	}
	return env, nil
}

// decodeText goes by the byte-order mark. Windows PowerShell writes UTF-16.
func decodeText(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // What is invalid is replaced.
	return string(text)
}

// assignment captures a name, and then a value that is either quoted, perhaps over several lines, or bare.
var assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*` +
	`(?:("(?:\\"|[^"])*"|'[^']*'|` + "`[^`]*`" + `)[ \t]*(?:#.*)?|(.*?)(?:[ \t]+#.*)?)$`)

// parseEnvFile passes over a line that assigns nothing, as Node's tools do. Like
// them it expands no variable, which Go's libraries would do to a password with a $ in it.
func parseEnvFile(text string) map[string]*string {
	env := map[string]*string{}
	for _, match := range assignment.FindAllStringSubmatch(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), -1) {
		name, quoted, value := match[1], match[2], strings.TrimSpace(match[3])
		switch {
		case strings.HasPrefix(quoted, `"`):
			value = strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(quoted[1 : len(quoted)-1])
		case quoted != "":
			value = quoted[1 : len(quoted)-1]
		case strings.HasPrefix(value, "#"):
			value = ""
		}
		env[name] = &value
	}
	return env
}
