package values_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// reactive holds values of the real frameworks. The stale ones have had a dependency change since they were read.
const reactive = `import { ref, computed, reactive, readonly } from 'vue';
import * as $ from 'svelte/internal/client';
import * as ng from '@angular/core';
import { createElement, memo } from 'react';

const count = ref(1), fresh = computed(() => count.value * 2), stale = computed(() => count.value * 3);
stale.value, count.value++, fresh.value;
const vue = [count, fresh, stale, computed(() => 0), readonly(reactive({ list: [1] })), reactive(new Map([['a', 1]]))];

const state = $.state(1), now = $.derived(() => $.get(state) * 2), old = $.derived(() => $.get(state) * 3);
$.get(old), $.set(state, 2), $.get(now);
const todo = $.proxy({ title: 'a', gone: 1, tags: ['x'] });
todo.title = 'b', delete todo.gone, todo.tags.push('y');
const svelte = [state, now, old, $.derived(() => 0), todo];

const signal = ng.signal(1), double = ng.computed(() => signal() * 2), triple = ng.computed(() => signal() * 3);
triple(), signal.set(2), double();
const angular = [signal, double, triple, ng.computed(() => 0)];

const react = [createElement('li', { key: 'k' }, 'tea'), createElement(memo(function Row() {}))];
globalThis.show = function show() {
  return [vue, svelte, angular, react]; // @show
};
`

func TestFrameworkValues(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("reactive.js", reactive)
	project.Write("index.html", `<script src="bundle.js"></script>`)
	project.Write("build.cjs", `require('esbuild').buildSync({ entryPoints: ['reactive.js'], outfile: 'bundle.js', bundle: true, sourcemap: true, sourcesContent: false });`)
	project.Start(project.Node.Path, "build.cjs").WantExit(0)
	agent := project.MCP()
	agent.LaunchChrome(project.Serve("."))

	const stale = `"$note":"may be out of date until it is next read"`
	const unset = `"$note":"not computed yet"`
	agent.Call("trace", args{
		"probes":  []args{project.At("reactive.js", "show").With("values", []string{"vue", "svelte", "angular", "react"})},
		"trigger": args{"evaluate": "void show()"}, "timeout_ms": 45_000,
	}).
		Want("probes.0.rows.0.1", raw(`[{"$class":"Ref","value":2},{"$class":"Computed","value":4},{"$class":"Computed","value":3,`+stale+`},
			{"$class":"Computed",`+unset+`},{"list":[1]},{"$map":[["a",1]]}]`)).
		Want("probes.0.rows.0.2", raw(`[{"$class":"$state","value":2},{"$class":"$derived","value":4},{"$class":"$derived","value":3,`+stale+`},
			{"$class":"$derived",`+unset+`},{"title":"b","tags":["x","y"]}]`)).
		Want("probes.0.rows.0.3", raw(`[{"$class":"Signal","value":2},{"$class":"Computed","value":4},{"$class":"Computed","value":3,`+stale+`},{"$class":"Computed",`+unset+`}]`)).
		Want("probes.0.rows.0.4", raw(`[{"$class":"<li>","key":"k","props":{"children":"tea"}},{"$class":"<Row>","props":{}}]`))

	agent.Break("reactive.js", "show")
	agent.Call("evaluate", args{"expression": "show()"})
	agent.WantPause("reactive.js", "show")
	agent.WantValue("[vue[0], svelte[0], angular[0], react[0]]", "[Ref(2), $state(2), Signal(2), <li>]")
	agent.WantValue("angular[1]", "Computed(4)")
	agent.WantValue("react[0]", `<li> {key: "k", props: {children: "tea"}}`)
	todo := agent.WantValue("svelte[4]", `{title: "b", tags: Array(2)}`)
	agent.Call("get_object_properties", args{"object_id": todo.Str("object_id")}).Pluck("items", "preview").Want("", []string{`"b"`, `["x", "y"]`})
}
