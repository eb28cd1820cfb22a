package expression_test

import (
	"errors"
	"testing"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
)

func TestOperatorsGiveWhatJavaScriptDoes(t *testing.T) {
	cut := recording.StringValue("abc")
	cut.Cut, cut.Number = true, 900
	variables := map[string]recording.Value{"n": recording.NumberValue(7), "s": recording.StringValue("7"), "cut": cut}
	r := new(recording.Recording)
	for text, want := range map[string]string{
		"n + s": `"77"`, "n * s": "49", "n == s": "true", "n === s": "false", "-n % 4": "-3", "2 ** 3 ** 2": "512", "1 / 0": "Infinity", "1e21 + 0": "1e+21",
		"n >= 7 && s < '8'": "true", "'10' < '9'": "true", "'10' < 9": "false", "null == undefined": "true", "null == 0": "false", "NaN === NaN": "false",
		"+'0x10'": "16", "+'1_0'": "NaN", "+''": "0", "+'inf'": "NaN", "undefined ?? n": "7", "0 || s": `"7"`, "n ? 'a' : lost": `"a"`, "typeof null": `"object"`,
		"undefined?.a.b": "undefined", "s[0]": `"7"`, "cut.length": "900", "cut.startsWith('ab')": "true", "isNaN('x')": "true", "Number.isNaN('x')": "false",
		"lost": "unknown", "lost > 1": "unknown", "cut.includes('z')": "unknown", "cut === cut": "unknown", "null.a": "throws",
		"n = 1": "refused", "f()": "refused", "n++": "refused", "() => 1": "refused", "n +": "refused", "": "refused",
	} {
		got := "refused"
		if parsed, err := expression.Parse(text); err == nil {
			switch value, err := parsed.Evaluate(r, func(name string) recording.Value { return variables[name] }); {
			case errors.Is(err, expression.ErrUnknown):
				got = "unknown"
			case err != nil:
				got = "throws"
			default:
				got = r.Preview(value, 40)
			}
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
