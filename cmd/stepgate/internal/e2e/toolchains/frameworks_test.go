package toolchains_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// stop is one pause in a component of testdata/frameworks.
type stop struct {
	file, marker string
	// movesTo marks the line of the pause, if that is another.
	movesTo string
	// when is the breakpoint's condition. click is a selector, without which the stop comes as the page loads.
	when, click string
	// locals has all of the pause's, and values previews by expression. "" stands for any value, and "!text" for an error that holds text.
	locals, values pairs
	// unminified has more values, which a minified build may also say that it cannot give.
	unminified pairs
}

type pairs = map[string]string

const (
	counter = "src/Counter.svelte"
	list    = "src/List.vue"
	cart    = "src/Cart.jsx"
	shelf   = "src/shelf.html"
)

var reactStops = []stop{
	{file: cart, marker: "head", movesTo: "state", values: pairs{"label": `"figs"`, "step": "3", "items.length": "2"}},
	{file: cart, marker: "callback", when: `item.name === "yam"`, locals: pairs{"item": ""}, values: pairs{"item.name": `"yam"`}},
	{file: cart, marker: "title", when: "count > 1", values: pairs{"label": `"figs"`, "count * step": "6", "items.length": "2"}, unminified: pairs{"total": "6", "names[1]": `"yam"`}},
	{file: cart, marker: "hook", values: pairs{"prices.length": "2", "rate": "2", "extra": "0"}},
	{file: cart, marker: "add", click: "#react", locals: pairs{"next": "5"}, values: pairs{"count + step": "5"}},
}

var componentStops = map[string][]stop{
	"svelte": {
		{
			file: counter, marker: "row", when: "item.id === 2 && count > 1",
			locals:     pairs{"item": "", "index": "1", "loud": ""},
			values:     pairs{"item.name": `"yam"`, "loud": `"YAM"`, "doubled + size": "6", "items.map((e, t) => t + count).join()": `"2,3"`},
			unminified: pairs{"label": `"figs"`},
		},
		{file: counter, marker: "pair", when: "id === 2", locals: pairs{"id": "2", "name": `"yam"`}},
		{file: counter, marker: "part", values: pairs{"deep": "1"}},
		{file: counter, marker: "badge", locals: pairs{"text": `"new"`}},
		{file: counter, marker: "late", values: pairs{"word": `"late"`}},
		{
			file: counter, marker: "added", click: "#svelte", when: "count > 4", locals: pairs{"amount": "1", "before": "2"},
			values: pairs{
				"count": "5", "count > 1": "true", "doubled": "10", "raw.deep": "5", "items[1].name": `"yam"`, "({count}).count": "5",
				"label": `"figs"`, "step": "3", "measure": `"kg"`, "spare": "8", "rest.extra": "9", "onDone": "undefined",
				"$theme": `"dark"`, "shared.total": "5", "tally.open": "20", "step = 4": "!cannot be set here",
			},
			unminified: pairs{"fixed": "7"},
		},
		{file: "src/tally.svelte.js", marker: "bump", click: "#svelte", values: pairs{"this.#secret": "11", "this.#sum": "31", "this.open": "20", "bumps": "1"}},
		{file: counter, marker: "teardown", click: "#svelte", values: pairs{"count": "2"}},
		{file: "src/Legacy.svelte", marker: "click", click: "#legacy", values: pairs{"clicks": "1", "twice": "0", "title": `"old"`}},
	},
	"vue": {
		{
			file: list, marker: "head",
			values: pairs{"count + doubled + loose": "10", "label": `"figs"`, "measure": `"kg"`, "other": `"more"`, "hidden": `"unseen"`, "Math.max(step, 1)": "3", "missing": "!missing is not defined"},
		},
		{file: list, marker: "row", when: "index === 1 && count > 1", locals: pairs{"item": "", "index": "1"}, values: pairs{"item.name": `"yam"`, "count": "2"}},
		{file: list, marker: "pair", when: "id === 2", locals: pairs{"id": "2", "name": `"yam"`}, values: pairs{"count": "2"}, unminified: pairs{"label": `"figs"`}},
		{file: "src/Options.vue", marker: "options", values: pairs{"greeting": `"hi"`, "loud": `"HI"`, "unused": "3", "who": `"you"`}},
		{file: list, marker: "slot", locals: pairs{"word": `"lent"`}, values: pairs{"doubled": "4"}},
		{
			file: list, marker: "add", click: "#vue", when: "step === 3", locals: pairs{"amount": "1", "before": "2"},
			values: pairs{"count.value": "2", "label": `"figs"`, "measure": `"kg"`, "spare": "8"},
		},
	},
	"react":          reactStops,
	"react-compiler": reactStops,
	"angular": {
		{file: "src/shelf.ts", marker: "inline", locals: pairs{"word": `"one"`, "this": ""}, values: pairs{"words.length": "1"}},
		{file: shelf, marker: "head", when: "count() > 1", values: pairs{"label()": `"shelf"`, "plain": "7", "this.plain": "7", "items | json": "!pipe", "missing": "!missing is not defined"}},
		{
			file: shelf, marker: "row", when: "item.id === 2", locals: pairs{"item": "", "place": "1", "this": ""},
			values:     pairs{"item.name": `"yam"`, "$index": "1", "$count": "2", "$last": "true", "$even": "false", "count() + plain": "9"},
			unminified: pairs{"twice": "4"},
		},
		{file: shelf, marker: "tag", when: `tag === "b"`, values: pairs{"item.name": `"yam"`, "place": "1", "$index": "0", "plain": "7"}},
		{file: shelf, marker: "first", values: pairs{"first.name": `"fig"`, "plain": "7", "item": "!"}},
		{file: shelf, marker: "entry", when: "row === 1", values: pairs{"entry.name": `"yam"`}},
		{file: shelf, marker: "click", click: ".angular", values: pairs{"item.id": "1", "place": "0", "count()": "2"}},
	},
}

func components(t *testing.T) *debugtest.Project {
	t.Helper()
	return debugtest.Fixture(t, "frameworks")
}

// click does not wait for the handler, which may pause.
func click(selector string) string {
	return "void setTimeout(() => document.querySelector('" + selector + "').click())"
}

func TestNamesInComponents(t *testing.T) {
	for _, build := range []string{"dev", "min"} {
		t.Run(build, func(t *testing.T) {
			project := components(t)
			url := project.Serve(".") + "/out/" + build + "/"
			agent := project.MCP()
			agent.LaunchChrome("about:blank")
			for _, page := range slices.Sorted(maps.Keys(componentStops)) {
				t.Run(page, func(t *testing.T) { visit(t, project.For(t), agent.For(t), url+page+".html", componentStops[page]) })
			}
		})
	}
}

// visit loads a page once, and checks the stops in the order in which they come: first those of the load, then those of each click.
func visit(t *testing.T, project *debugtest.Project, agent *debugtest.Agent, url string, stops []stop) {
	var clicks []string
	for _, s := range stops {
		clicks = append(clicks, s.click)
	}
	for _, selector := range slices.Compact(clicks) {
		awaited := map[string]stop{}
		for _, s := range stops {
			if s.click == selector {
				awaited[agent.Call("set_breakpoint", project.At(s.file, s.marker).With("condition", s.when)).Str("id")] = s
			}
		}
		if selector == "" {
			agent.Call("navigate", args{"url": url})
		} else {
			agent.Call("wait_for", args{"selector": selector})
			agent.Call("evaluate", args{"expression": click(selector)})
		}
		for len(awaited) > 0 {
			pause := agent.Call("wait_for_pause", args{"timeout_ms": 40_000})
			id := pause.Str("hit_breakpoint_ids.0")
			s := awaited[id]
			t.Run(s.marker, func(t *testing.T) { s.check(t, project.For(t), agent.For(t), pause, strings.Contains(url, "/min/")) })
			delete(awaited, id)
			agent.Call("remove_breakpoint", args{"id": id})
			agent.Call("resume", nil)
		}
	}
}

func (s stop) check(t *testing.T, project *debugtest.Project, agent *debugtest.Agent, pause debugtest.JSON, minified bool) {
	if got, want := pause.Int("call_stack.0.line"), project.Line(s.file, cmp.Or(s.movesTo, s.marker)); got != want {
		t.Errorf("paused on line %d, want %d", got, want)
	}
	var locals pairs
	pause.Get("locals").Decode(&locals)
	for name, want := range s.locals {
		if got, ok := locals[name]; want != "" && got != want || !ok {
			t.Errorf("the local %s is %s, want %s", name, got, want)
		}
	}
	for name := range locals {
		_, listed := s.locals[name]
		written := regexp.MustCompile(`[^\w$]` + regexp.QuoteMeta(name) + `[^\w$]`).MatchString(project.Read(s.file))
		if !listed && s.unminified[name] == "" && (s.locals != nil || !written && name != "this") {
			t.Errorf("the locals have %s", name)
		}
	}
	evaluate := func(expression, want string, mayFail bool) {
		answer, _ := agent.Go("evaluate", args{"expression": expression}).Outcome()
		var got struct{ Preview string }
		var whole json.RawMessage
		answer.Decode(&got)
		answer.Decode(&whole)
		failure, wantsFailure := strings.CutPrefix(want, "!")
		failed := strings.Contains(string(whole), "Error: ")
		if wantsFailure && (!failed || !strings.Contains(string(whole), failure)) || !wantsFailure && got.Preview != want && (!failed || !mayFail) {
			t.Errorf("%s gives %s, want %s", expression, whole, want)
		}
	}
	for expression, want := range s.values {
		evaluate(expression, want, false)
	}
	for expression, want := range s.unminified {
		evaluate(expression, want, minified)
	}
}
