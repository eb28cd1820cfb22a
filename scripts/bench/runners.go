package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
)

const testedCode = `export function total(items: { price: number }[]): number {
  const sum = items.reduce((soFar, item) => soFar + item.price, 0);
  console.log(sum); // @log
  return sum; // @stop
}
`

const testFile = `import { total } from "./main";
test("adds", () => expect(total([{ price: 2 }, { price: 3 }])).toBe(5));
`

// vitestWithBabel takes the paths of Babel and of its preset.
const vitestWithBabel = `import { createRequire } from "node:module";
const babel = createRequire(import.meta.url)(%q);
const transform = (code, filename) =>
  filename.endsWith(".ts") ? babel.transformAsync(code, { filename, presets: [%q], sourceMaps: true }) : null;
export default { plugins: [{ name: "babel", enforce: "pre", transform }], test: { environment: "jsdom" } };
`

func packagesFolder() string {
	packages, _ := filepath.Abs("testdata/node_modules") // Without it, the turns fail.
	return packages
}

// testedProgram has one function, and one test of it.
func testedProgram() *program {
	packages := packagesFolder()
	return &program{name: "tested", format: commonJS, sources: func() map[string]string {
		return map[string]string{
			"main.ts": testedCode, "main.test.ts": testFile,
			"babel.mjs": fmt.Sprintf(vitestWithBabel, packages+"/@babel/core", packages+"/@babel/preset-typescript"),
		}
	}}
}

// testRunner is a command that runs testedProgram's test.
type testRunner struct {
	name, title string
	command     []string
}

// testRunners starts with plain jest.
func testRunners() []testRunner {
	packages := packagesFolder()
	jest, vitest := packages+"/jest/bin/jest.js", packages+"/vitest/vitest.mjs"
	presets := []any{[]any{packages + "/@babel/preset-env", object{"targets": object{"node": "current"}}}, packages + "/@babel/preset-typescript"}
	jestWithBabel, _ := json.Marshal(object{ //nolint:errchkjson // Strings always encode.
		"roots": []string{"src"}, "testEnvironment": packages + "/jest-environment-jsdom",
		"transform": object{`\.ts$`: []any{packages + "/babel-jest", object{"presets": presets}}},
	})
	return []testRunner{
		{"jest", "a jest file", []string{"node", jest, "--roots=dist"}},
		{"jest-dom", "a jest file with jsdom and Babel", []string{"node", jest, "--config=" + string(jestWithBabel)}},
		{"vitest", "a vitest file", []string{"node", vitest, "run", "--globals", "--dir=src"}},
		{"vitest-dom", "a vitest file with jsdom and Babel", []string{"node", vitest, "run", "--globals", "--dir=src", "--config=src/babel.mjs"}},
	}
}
