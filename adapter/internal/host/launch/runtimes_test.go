package launch

import "testing"

func TestOtherRuntimeInACommand(t *testing.T) {
	for command, want := range map[string]string{
		"bun":                         "bun",
		"bun --hot main.ts":           "bun",
		"/bin/sh -c deno run -A a.ts": "deno",
		"sh -c tsc && A=1 bunx vite":  "bun",
		`cmd.exe /d /s /c "bun test"`: "bun",
		"/p/bin/workerd serve -":      "workerd",
		"bun --version":               "",
		"deno -V":                     "",
		"node bun":                    "",
		"node build.js --target deno": "",
		"sh -c command -v bun":        "",
		"node -e if (deno && a) b()":  "",
		"bundle exec":                 "",
	} {
		if got := otherRuntimeIn(command); got != want {
			t.Errorf("%q runs %q, want %q", command, got, want)
		}
	}
}
