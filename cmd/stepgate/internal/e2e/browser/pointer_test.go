package browser_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"regexp"
	"strings"
	"testing"
)

const boardScript = "site/board.js"

// pausesAt checks that an action answers with its pause at a marker, and lets it finish.
func (s shop) pausesAt(marker, tool string, with args) {
	s.t.Helper()
	id := s.Break(boardScript, marker).Str("id")
	s.WantAt(s.Call(tool, with).Get("pause"), boardScript, marker)
	s.Call("remove_breakpoint", args{"id": id})
	s.Call("resume", nil)
}

// pictureOf returns the size of an element's screenshot, and the colour of its last pixel.
func (s shop) pictureOf(element args) string {
	s.t.Helper()
	data, _ := base64.StdEncoding.DecodeString(s.Call("screenshot", element.With("encoding", "base64")).Str("base64"))
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		s.t.Fatal(err)
	}
	size := picture.Bounds().Size()
	r, g, b, _ := picture.At(size.X-1, size.Y-1).RGBA()
	return fmt.Sprintf("%dx%d #%02x%02x%02x", size.X, size.Y, r>>8, g>>8, b>>8)
}

func TestTheMouseAndFiles(t *testing.T) {
	s := serveBoard(t)
	s.LaunchChrome("about:blank")
	row := args{"selector": "#row"}

	s.onBoard("hover", func(s shop) {
		s.Call("hover", args{"role": "button", "name": "Help"}).Want("hovered", "#help")
		s.wantText("Drag a card")
		s.pausesAt("enter", "hover", args{"text": "Only text"})
		s.wantText("entered")
		s.Fail("hover", args{"selector": "#tip"}, "not_interactable")
	})

	s.onBoard("buttons, counts and modifiers", func(s shop) {
		s.Call("click", row.With("count", 2))
		s.wantText("dblclick button=0 shift=false alt=false trusted=true")
		s.Call("click", row.With("button", "right"))
		s.wantText("contextmenu button=2 shift=false alt=false trusted=true")
		s.run(`window.keys = []; onkeydown = onkeyup = (event) => keys.push(event.type + event.key)`)
		s.pausesAt("row", "click", row.With("modifiers", list{"Shift", "alt"}))
		s.wantText("click button=0 shift=true alt=true trusted=true")
		s.Call("click", row)
		s.WantValue("keys.join()", `"keydownShift,keydownAlt,keyupAlt,keyupShift"`)
		s.Fail("click", row.With("modifiers", list{"Enter"}), "invalid_arg").WantContains("message", "Enter")
	})

	s.onBoard("drag", func(s shop) {
		s.Call("drag", args{"from": args{"text": "Knob"}, "to": args{"text": "Track"}}).Want("dragged", "#knob").Want("to", "#track")
		s.wantText("slid 210, in steps: true")
		s.pausesAt("drop", "drag", args{"from": args{"selector": "#card"}, "to": args{"selector": "#done"}})
		s.wantText("dropped ship")
		s.Call("drag", args{"from": args{"selector": "#card"}, "to": row})
		s.Call("click", row)
		s.wantText("click button=0 shift=false alt=false trusted=true")
		s.Fail("drag", args{"from": row, "to": args{"text": "Nowhere"}}, "not_found").WantContains("message", "Nowhere")
	})

	s.onBoard("upload", func(s shop) {
		s.project.Write("a.txt", "one")
		s.project.Write("files/b é.txt", "two")
		both := list{"a.txt", s.project.Path("files/b é.txt")}
		s.pausesAt("files", "upload_file", args{"label": "Photo", "paths": list{"a.txt"}})
		s.wantText("a.txt=one")
		s.Call("upload_file", args{"text": "Attach", "paths": both}).Want("uploaded", list{"a.txt", "b é.txt"})
		s.wantText("a.txt=one b é.txt=two")
		s.Fail("upload_file", args{"label": "Photo", "paths": both}, "invalid_arg").WantContains("message", "one file")
		s.Fail("upload_file", args{"label": "Photo", "paths": list{"gone.txt"}}, "not_found").WantContains("message", "gone.txt")
		s.Fail("upload_file", args{"label": "Photo", "paths": list{"files"}}, "invalid_arg")
		s.Fail("upload_file", row.With("paths", both), "wrong_element")
	})

	s.onBoard("refs for whatever can be clicked", func(s shop) {
		s.run(`document.querySelector("#track").innerHTML = '<span style="cursor: pointer">pin</span><p hidden onclick="0">unseen</p>'`)
		snapshot := s.Call("page_snapshot", nil).Str("snapshot")
		for before, after := range map[string]string{
			`\[ref=(e\d+)\]\n *text: Open`: "click button=0 shift=false alt=false trusted=true", `\[ref=(e\d+)\].*\n *text: urgent`: "tag urgent",
		} {
			found := regexp.MustCompile(before).FindStringSubmatch(snapshot)
			if found == nil {
				s.t.Fatalf("%s is not in\n%s", before, snapshot)
			}
			s.Call("click", args{"ref": found[1]})
			s.wantText(after)
		}
		if !regexp.MustCompile(`"pin" \[ref=|\[ref=e\d+\]\n *text: pin`).MatchString(snapshot) || regexp.MustCompile(`clickable.*\n  +text: Only text`).MatchString(snapshot) || strings.Contains(snapshot, "unseen") {
			s.t.Errorf("the snapshot is\n%s", snapshot)
		}
	})

	s.onBoard("a picture of one element", func(s shop) {
		s.run(`new Promise((loaded) => document.querySelector("main").append(Object.assign(document.createElement("iframe"), {
			srcdoc: '<p id="inner" style="width: 20px; height: 10px; background: #123456"></p><p id="below" style="margin-top: 900px">x</p>', onload: () => loaded(),
		})))`)
		for selector, want := range map[string]string{"#track": "300x30 #ccccdd", "#done": "80x30 #ccccdd", "#inner": "20x10 #123456"} {
			if got := s.pictureOf(args{"selector": selector}); got != want {
				s.t.Errorf("%s is %s, want %s", selector, got, want)
			}
		}
		s.WantValue("scrollY", "0")
		s.Fail("screenshot", args{"selector": "#below"}, "not_interactable").WantContains("message", "scrolled")
		s.Fail("screenshot", args{"selector": "#tip"}, "not_interactable")
	})
}
