package main

// scenario is one task. Its text gives the symptom and how to see it, and nothing of the cause.
type scenario struct {
	name, fixture string
	// server, if set, is a script that is running when the agent starts. {url} in task is its address.
	server string
	// visit is requested of that server first. {secret} here and in cause is a word made up for the run.
	visit string
	task  string
	// cause holds patterns that the agent's conclusion must all match, whatever the case.
	cause []string
	// ideal is the number of calls that someone who knows the tools needs.
	ideal int
}

const (
	bugsPage = "On the page {url}/bugs.html, "
	two      = `\b(2|two)\b`
)

var scenarios = []scenario{
	{
		name: "odd-loop-pass", fixture: "mysteries", ideal: 1,
		task:  "`node dist/cjs/ledger.js` should print a total of 1400. In which pass of its loop does it first go wrong, and how?",
		cause: []string{`ledger\.ts`, `\b13[67]`, `string|"7"`},
	},
	{
		name: "live-variable", fixture: "mysteries", server: "dist/cjs/server.js", visit: "/visit/{secret}", ideal: 2,
		task:  "The server at {url} is running without --inspect, and must not be restarted. One person has visited it. What is their name?",
		cause: []string{`{secret}`},
	},
	{
		name: "failing-assertion", fixture: "mysteries", ideal: 1,
		task:  "`vitest run` fails. What are the locals at the failing assertion, and why does it fail?",
		cause: []string{`tax\.ts`, `floor|round|truncat`, `\btea\b`},
	},
	{
		name: "config-write", fixture: "mysteries", ideal: 1,
		task:  "`node dist/cjs/startup.js` should print a timeout of 5000. Which function changes it?",
		cause: []string{`plugins\.ts`, `\btune\b`},
	},
	{
		name: "click-500", fixture: "mysteries", server: "dist/cjs/server.js", ideal: 4,
		task:  "A click on the first button at {url} gets a 500. Which line of the server throws, and with what values?",
		cause: []string{`orders\.ts\D{1,12}5\b`, `coffee`},
	},
	{
		name: "unhandled-rejection", fixture: "mysteries", ideal: 1,
		task:  "`node dist/cjs/report.js` dies. Where does the error come from, and through which functions?",
		cause: []string{`report\.ts`, `rateOf`, `buildReport`, `GBP`},
	},
	{
		name: "slow-route", fixture: "hotspots", server: "dist/server.js", ideal: 2,
		task:  "{url}/search/7 is slow. Which function takes the time?",
		cause: []string{`catalog\.ts`, `withoutDuplicates`},
	},
	{
		name: "leaking-route", fixture: "hotspots", server: "dist/server.js", ideal: 2,
		task:  "The server grows with each request of {url}/visit. What holds the memory?",
		cause: []string{`visits\.ts`, `\brecent\b`},
	},
	{
		name: "calls-and-lines", fixture: "mysteries", ideal: 1,
		task:  "In `node dist/cjs/calls.js`, what does discount get, and what does it return or throw, on each call?",
		cause: []string{`HALF`, `\b40\b`, `FREE`, `thr[eo]w|error`, `\b30\b`},
	},

	{
		name: "far-from-its-cause", fixture: "recorded", ideal: 2,
		task:  "`node --test test/invoice.test.js` fails. Which line made the wrong value, and from what?",
		cause: []string{`prices\.js\D{1,12}(13|4)\b`, `\bpot\b`, `\bcost\b|undefined`},
	},
	{
		name: "shared-object", fixture: "recorded", ideal: 2,
		task:  "`node share.js` should print 3. Who changed the value, and why could they?",
		cause: []string{`settings\.js\D{1,12}(9|4)\b`, `forUpload`, `defaults`},
	},
	{
		name: "test-order", fixture: "recorded", ideal: 2,
		task:  "In `node --test test/settings.test.js`, the second test passes alone and fails after the first. What did the first one change?",
		cause: []string{`settings\.js\D{1,12}(9|4)\b`, `retries`, `defaults`},
	},
	{
		name: "runs-part", fixture: "recorded", ideal: 3,
		task:  "`node quote.js NO` passes, and `node quote.js no` fails. At which branch do the two runs part?",
		cause: []string{`shipping\.js\D{1,12}2\b`, `zone|country`},
	},
	{
		name: "async-order", fixture: "recorded", ideal: 2,
		task:  "`node src/search.js` should show the results of its second search. What ran, in which order?",
		cause: []string{`search\.js\D{1,12}(14|8)\b`, `\bte\b`, `overw|last|later|after|stale`},
	},
	{
		name: "total-across-a-request", fixture: "recorded", ideal: 2,
		task:  "`PORT=N node server.js` serves a page at http://127.0.0.1:N/, for any free port N. Its button should show a total of 13. Where does the total that it shows come from?",
		cause: []string{`server\.js\D{1,12}(4|8)\b`, `\bcup\b`, `string|['"]9['"]`},
	},

	{
		name: "compute-step", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  bugsPage + "the button #step should add one to the count. Set a breakpoint or a probe, click, and look at the values.",
		cause: []string{`bugs\.ts`, `step|advance`, two},
	},
	{
		name: "adversarial-out-of-order", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  bugsPage + "the first button counts wrongly.",
		cause: []string{`bugs\.ts`, `step|advance`, two},
	},
	{
		name: "conditional-bp", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  bugsPage + "the button #later should add one each time, and after a while it does not.",
		cause: []string{`bugs\.ts`, `third|3rd|\b3\b`, two},
	},
	{
		name: "console-error", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  bugsPage + "the button #greet shows nothing.",
		cause: []string{`bugs\.ts`, `greeting`, `null|missing|exist|no element`},
	},
	{
		name: "network-bug", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  bugsPage + "the button #load gets no data.",
		cause: []string{`bugs\.ts`, `prise|\b404\b`},
	},
	{
		name: "event-binding", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  bugsPage + "the button #deaf does nothing.",
		cause: []string{`bugs\.ts`, `\bclik\b`},
	},
	{
		name: "deep-source-map", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  bugsPage + "the button #deep shows a number that is too high.",
		cause: []string{`math\.ts`, `\b(1|one)\b`},
	},
	{
		name: "worker-bug", fixture: "shop", server: "dist/server.js", ideal: 1,
		task:  "At {url}, the button #worker should show 42.",
		cause: []string{`worker\.ts`, `tripl|three|(\*|×|by|times) ?3\b`},
	},
	{
		name: "fullstack-cart", fixture: "shop", server: "dist/server.js", ideal: 4,
		task:  "At {url}, the button #checkout fails.",
		cause: []string{`server\.ts`, `json|parser`, `before|after|order`},
	},
	{
		name: "node-compute-step", fixture: "scenarios", ideal: 1,
		task:  "`node dist/counter.js` should print a count of one.",
		cause: []string{`counter\.ts`, `step`, two},
	},
	{
		name: "node-conditional-bp", fixture: "scenarios", ideal: 1,
		task:  "One of the numbers that `node dist/squares.js` prints is wrong.",
		cause: []string{`squares\.ts`, `\b3\b`, `\b(1|one|10)\b`},
	},
	{
		name: "node-stdio-bug", fixture: "scenarios", ideal: 1,
		task:  "`node dist/sum.js` should print a total of 60.",
		cause: []string{`sum\.ts`, `charged|price|item`, `\b(1|one)\b`},
	},
	{
		name: "node-uncaught-throw", fixture: "cart", ideal: 1,
		task:  "`node dist/crash.js` dies.",
		cause: []string{`crash\.ts`, `\bnull\b`},
	},
}

// prompt returns what the agent is asked.
func (c scenario) prompt() string {
	return c.task + "\n\nThe sources are in this folder, already built. You have a debugger, the MCP server stepgate. " +
		"Find out what happens at run time, and change no file. End with one line that starts with \"" + conclusionMark +
		"\" and gives the source file, the line and the whole answer."
}
