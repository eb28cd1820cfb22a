package platform_test

import (
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const printArguments = `const given = process.argv.slice(2);
require('node:fs').writeFileSync('given.json', JSON.stringify(given)); // @write
`

func wantArguments(t *testing.T, project *debugtest.Project, command []string, given []string) {
	t.Helper()
	trace := project.Stepgate(slices.Concat([]string{"trace", project.Place("main.js", "write"), "count={given.length}", "--"}, command, given)...)
	trace.WantExit(0)
	var got []string
	if err := json.Unmarshal([]byte(project.Read("given.json")), &got); err != nil || !slices.Equal(got, given) {
		t.Errorf("the program got\n%q, and not\n%q", got, given)
	}
	if !strings.Contains(trace.Stdout(), "count=") {
		t.Errorf("no hit in %q and %q", trace.Stdout(), trace.Stderr())
	}
}

func TestAnNpmScriptGetsItsArguments(t *testing.T) {
	project := newProject(t)
	project.Write("main.js", printArguments)
	wantArguments(t, project, []string{"npm", "start", "--"}, []string{"add|remove", "two words", "a&b", "(x)", "é"})
}

func TestAPackagesCommandGetsItsArguments(t *testing.T) {
	project := newProject(t)
	project.Write("main.js", printArguments)
	project.Write("node_modules/.bin/shop.cmd", "@node \"%~dp0\\..\\..\\main.js\" %*\r\n")
	project.Write("node_modules/.bin/shop", "#!/bin/sh\nexec node main.js \"$@\"\n")
	if err := os.Chmod(project.Path("node_modules/.bin/shop"), 0o755); err != nil {
		t.Fatal(err)
	}
	given := []string{
		"add|remove", "two words", "", "a&b", "<in", ">out", "^caret", "(x)", "a=b,c;d", "!PATH!", "é😀", `ends\`, `ends too\`,
		`say "hi"`, `{"a":"b|c"}`, `back\"slash`, `" & echo no > hacked & "`,
	}
	// Wine's cmd.exe expands its command line twice.
	if !underWine {
		given = append(given, "100%", "%PATH%")
	}
	wantArguments(t, project, []string{"shop"}, given)
	if runtime.GOOS == "windows" {
		project.MCP().Fail("launch_node", args{"command": "shop", "args": []string{"a\nb"}}, "invalid_arg").WantContains("message", "argument 1", "line break")
	}
}

func TestAnEditorShowsEachLineOnce(t *testing.T) {
	project := newProject(t)
	project.Write("child.js", "console.log('from the child');\n")
	project.Write("main.js", `const { execFileSync } = require('node:child_process');
console.log('logged');
console.error('warned');
process.stdout.write('written\n');
execFileSync(process.execPath, ['child.js'], { stdio: 'inherit' });
const read = execFileSync(process.execPath, ['-e', 'console.log(6 * 7)'], { encoding: 'utf8' });
console.log('read', JSON.stringify(read));
`)
	editor := project.DAP()
	editor.Start("launch", args{"program": project.Path("main.js")})
	editor.Event("terminated")
	for _, line := range []string{"logged", "warned", "written", "from the child", `read "42\n"`} {
		if strings.Count(editor.Console(), line) != 1 {
			t.Errorf("%s is not once in %q", line, editor.Console())
		}
	}
}

func TestTheUsersOwnInspectBrkDoesNotHang(t *testing.T) {
	project := newProject(t)
	project.Write("main.js", printArguments)
	wantArguments(t, project, []string{"node", "--inspect-brk=0", "main.js"}, []string{"a"})
}
