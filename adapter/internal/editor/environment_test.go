package editor

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzEnvFile(f *testing.F) {
	for _, seed := range []string{"A=1\nexport B = \"x\\n#\" # why\n", "\ufeffA='1\n2'\nB=`c`\n=\n", "\xff\xfeA\x00=\x001\x00", "A=\"open\nB=#\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := strings.ReplaceAll(decodeText(data), "\r", "")
		env := parseEnvFile(text)
		for name := range env {
			if name == "" || strings.Contains(name, "=") {
				t.Errorf("%q is no name of a variable", name)
			}
		}
		if !reflect.DeepEqual(env, parseEnvFile(strings.ReplaceAll(text, "\n", "\r\n"))) {
			t.Errorf("CRLF changes what %q means", text)
		}
	})
}
