package browser_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// catalogue returns code that fills a page with four elements an item, and a few after them.
func catalogue(items int) args {
	return args{"timeout_ms": waitMS, "expression": fmt.Sprintf(`
		document.body.innerHTML = "<style>#pay::before { content: 'Pay' }</style><h1>Catalogue</h1><ul>" +
			Array.from({ length: %d }, (_, i) => "<li><span>Item " + i + "</span> <a href=#>open</a> <button id=b" + i + ">Buy " + i + "</button></li>").join("") +
			"</ul><nav aria-label=Pages><label>Page <input value=3></label><select><option>10<option>20</select><input type=password value=hunter2></nav><button id=pay></button>";
		document.body.onclick = (event) => (document.title = event.target.id);
		document.body.offsetHeight`, items)}
}

func TestALargePageIsReadInParts(t *testing.T) {
	s := openShop(t)
	s.visit("/elements.html")
	s.Call("evaluate", catalogue(3))
	small := s.Call("page_snapshot", args{"selector": "nav"}).Str("snapshot")
	s.Call("evaluate", catalogue(760))

	s.Call("page_snapshot", nil).WantContains("snapshot", "heading \"Catalogue\" level=1\nlist\n listitem\n  text: Item 0\n  link \"open\" [ref=").
		WantContains("note", "elements, and only its first", "selector", "offset")
	// The heading and the list come first, and then four lines an item.
	s.Call("page_snapshot", args{"offset": 2 + 4*759}).WantAbsent("note").WantContains("snapshot", " listitem\n  text: Item 759\n", `button "Pay"`)
	refs := regexp.MustCompile(`ref=\w+`)
	if large := s.Call("page_snapshot", args{"selector": "nav"}).WantAbsent("note").Str("snapshot"); refs.ReplaceAllString(large, "") != refs.ReplaceAllString(small, "") {
		t.Errorf("in a small page:\n%s\nin a large one:\n%s", small, large)
	}

	s.Call("click", args{"role": "button", "name": "Buy 687"})
	s.Call("page_snapshot", args{"selector": "h1"}).Want("title", "b687")
	s.Call("locate", args{"role": "link"}).Want("count", 760)
	s.Call("locate", args{"role": "navigation", "name": "Pages"}).Want("count", 1).WantAbsent("note")
	s.Call("locate", args{"role": "textbox", "name": "Page"}).Want("count", 1)
	// Only CSS gives this button its name.
	s.Fail("click", args{"role": "button", "name": "Pay"}, "not_found").WantContains("message", "461 elements were passed over")

	s.Call("evaluate", args{"expression": `void document.body.insertAdjacentHTML("beforeend", "<div hidden>" + "<i></i>".repeat(100000))`})
	s.Fail("page_snapshot", nil, "limit_exceeded").WantContains("message", "locate")
	s.Call("locate", args{"role": "button", "name": "Buy 687"}).Want("count", 1).WantContains("note", "passed over")
}

// BenchmarkLargePage gives each call a new page of 50,000 elements. It reports the longest time for which the
// page ran no timer, also as a share of the time that the page took to build and lay itself out.
func BenchmarkLargePage(b *testing.B) {
	for tool, arguments := range map[string]args{"page_snapshot": nil, "click": {"role": "button", "name": "Buy 12000"}} {
		b.Run(tool, func(b *testing.B) {
			agent := debugtest.NewProject(b).MCP()
			agent.LaunchChrome("about:blank")
			var building, frozen time.Duration
			for b.Loop() {
				b.StopTimer()
				agent.Call("navigate", args{"url": "about:blank"})
				start := time.Now()
				agent.Call("evaluate", catalogue(12_500))
				building += time.Since(start)
				agent.Call("evaluate", args{"timeout_ms": waitMS, "expression": `new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))).then(() => {
					let last = performance.now();
					window.longest = 0;
					setInterval(() => { longest = Math.max(longest, performance.now() - last); last = performance.now(); });
				})`})
				b.StartTimer()
				agent.Call(tool, arguments)
				b.StopTimer()
				frozen += time.Duration(agent.Call("evaluate", args{"expression": "new Promise((later) => setTimeout(later, 20)).then(() => Math.round(longest))"}).Int("value")) * time.Millisecond
				b.StartTimer()
			}
			b.ReportMetric(float64(frozen.Milliseconds())/float64(b.N), "ms-frozen/op")
			b.ReportMetric(frozen.Seconds()/building.Seconds(), "frozen/building")
		})
	}
}
