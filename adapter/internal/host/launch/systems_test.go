package launch

import "testing"

func TestAPipeIsIdentifiedAsNodePrintsIt(t *testing.T) {
	if got := identity(0, 0xc6f1_0000_0000_0001); got != "0:-4111504984812552191" {
		t.Errorf("got %s", got)
	}
}

func TestArgumentsAreNoPartOfAnEnvironmentOnMacOS(t *testing.T) {
	for data, want := range map[string]string{
		"\x03\x00\x00\x00/bin/ls\x00\x00\x00ls\x00\x00A=argument\x00B=2\x00C=3\x00": "B=2\x00C=3\x00",
		"\xff\xff\xff\xff/bin/ls\x00ls\x00":                                         "",
		"\x01":                                                                      "",
	} {
		if got := string(afterArguments([]byte(data))); got != want {
			t.Errorf("%q gave %q", data, got)
		}
	}
}

func TestABrowsersPortIsReadFromWholeLines(t *testing.T) {
	const address = "ws://127.0.0.1:9333/devtools/browser/0b7e"
	var news portNews
	if news.read([]byte("\r\nDevTools listening on " + address[:30])); news != (portNews{}) {
		t.Errorf("half a line gave %+v", news)
	}
	news.read([]byte("\r\nDevTools listening on " + address + "\r\n"))
	if news.read([]byte("later")); news != (portNews{address: address}) {
		t.Errorf("got %+v", news)
	}
	news = portNews{}
	if news.read([]byte("[ERROR:devtools_http_handler.cc(311)] Cannot start http server for devtools.\n")); !news.failed {
		t.Error("a port that is taken went unnoticed")
	}
}

func TestABatchFileCanRunAnotherRuntime(t *testing.T) {
	for command, want := range map[string]string{"deno.cmd run a.ts": "deno", `C:\WINDOWS\system32\cmd.exe /d /s /c "bun a.ts"`: "bun", "bundle.cmd a": ""} {
		if got := otherRuntimeIn(command); got != want {
			t.Errorf("%s runs %q", command, got)
		}
	}
}
