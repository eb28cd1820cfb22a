package trace_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestAPrivateMethodIsFoundWithOrWithoutItsSign(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", "class Cache {\n  #evict(key) {\n    return key + 1;\n  }\n  drop() {\n    this.#evict(1);\n  }\n}\nnew Cache().drop();\n")
	agent := project.MCP()
	for _, name := range []string{"#evict", "evict", "Cache.evict"} {
		agent.Call("trace", running("main.js", args{"file": "main.js", "function": name})).Want("probes.0.rows", raw(`[[1,1,2]]`))
	}
}
