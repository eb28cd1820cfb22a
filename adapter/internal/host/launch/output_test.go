package launch

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestDecoderGivesTheSameWhereverReadsEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		marker := newMarker()
		var stream []byte
		wanted := map[bool]string{}
		for _, text := range rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("a\n\x00\x01é€😀")), 1, 8, -1)).Draw(t, "texts") {
			echo := rapid.Bool().Draw(t, "echo")
			if echo {
				stream = fmt.Appendf(stream, "%s%0*x", marker, noteDigits, len(text))
			}
			stream = append(stream, text...)
			wanted[echo] += text
		}
		stream = fmt.Appendf(stream, "%s%0*x", marker, noteDigits, 0)

		got, exits := map[bool]string{}, 0
		d := decoder{marker: []byte(marker), wholeRunes: true, exited: func() { exits++ }, emit: func(data []byte, echo bool) {
			if !utf8.Valid(data) {
				t.Fatalf("%q is cut inside a character", data)
			}
			got[echo] += string(data)
		}}
		for len(stream) > 0 {
			n := rapid.IntRange(1, len(stream)).Draw(t, "read")
			d.write(stream[:n])
			stream = stream[n:]
		}
		if got[true] != wanted[true] || got[false] != wanted[false] || exits != 1 {
			t.Fatalf("got %#v and %d exits, want %#v and one", got, exits, wanted)
		}
	})
}

func TestConfiguredPort(t *testing.T) {
	for flags, port := range map[string]int{
		"node a.js": defaultInspectorPort, "node --inspect 80.js": defaultInspectorPort, "node --inspect-port 7 a.js": 7,
		"--inspect-port=1 node --inspect=[::1]:2": 2, "node --inspect-brk=0": 0, "node --inspect=0.0.0.0": defaultInspectorPort,
	} {
		if got := configuredPort(strings.Fields(flags)); got != port {
			t.Errorf("%q gives port %d, want %d", flags, got, port)
		}
	}
}
