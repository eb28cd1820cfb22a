package jssyntax_test

import (
	"strings"
	"testing"

	"stepgate/adapter/internal/jssyntax"
)

// In each case, every x is followed by a mark: x1, x2 and so on are uses of one
// variable each, x0 is a global, and x_ is no variable at all.
func TestResolution(t *testing.T) {
	javaScript := []string{
		"x1; { let x2; x2 } var x1",
		"function f(x1) { { var x1 } return x1 } x0",
		"let x1 = function x2() { x2 }, y = class x3 extends x3 {}; x1",
		"for (const x1 of y) if (a) x1; else x1; x0",
		"for (let x1 = 0; x1 < 1; x1++) {} x0",
		"try {} catch ({ x_: x1 }) { x1 } finally { x0 }",
		"switch (x0) { case 1: let x1; default: x1 }",
		"a ? x1 => x1 : x0, async (x2 = x2) => x2, x0",
		"let f = x1 => x1\nx0",
		"x_: while (x0) { continue x_ }",
		"({ x_: x0, x0, [x0]: 1, get x_() { x0 }, async *x_(x1) { x1 }, class: x0, ...x0 })",
		"class A { x_ = x0\n static x_\n #x_ = 1; x_(x1) { this.#x_ + x1 } static { var x2 } } x0",
		"a.x_?.x_; `x_ ${x0 + `${x0}`}`; 'x_' /* x_ */",
		"if (a) /x_/.test(x0); a++ / x0 / (b) / x0; {} /[/]x_/",
		"import x1, { x_ as y } from 'm'; export { x1 as x_ }; export { x_ } from 'm'; import(x1)",
		"{ await using x1 = a; x1 } for (using x2 of b) x2; do x0; while (x0) x0",
	}
	authored := []string{
		"function f<x_>(this: x_, x1?: x_<x_>[]): x_ is string { return x1 as x_ }",
		"const f = async <x_,>(x1: (x_: 1) => void): Promise<x_> => x1! / 2; x0",
		"interface x_ extends A<{ x_: 1 }> { x_(x_: 1): void } type x_<T> = T extends x_ ? x_ : x_\nx0",
		"declare const x_: number; import type { x_ } from 'm'; import { type x_ } from 'm'; x0",
		"abstract class A<x_> extends B<x_> implements x_ { @x0() x_!: x_; constructor(private readonly x1: x_) { x1 } abstract x_(): x_ }",
		"namespace N { export const x1 = 1 } enum x2 { y = x2.x_ } f<x_>(x2, a < x2, b > x2)",
		"enum E { x1, 'x_', y = x1 << 1 } export { type x_, x0 }; export as namespace x_",
		"a ? (x0) : x1 => x1; const y = <x_>x0",
		"const e = <A.x_ x_='x_' y={x0}>x_ isn't {a.map(x1 => <x_>{x1}</x_>)}</A.x_>",
		"<template>{{ x_ }}</template>\n<script setup generic='T<U>'>const x1 = 1; x1</script>",
	}
	for _, marked := range javaScript {
		checkResolution(t, marked, jssyntax.JavaScript)
		checkResolution(t, marked, jssyntax.Authored)
	}
	for _, marked := range authored {
		checkResolution(t, marked, jssyntax.Authored)
	}
}

func checkResolution(t *testing.T, marked string, dialect jssyntax.Dialect) {
	t.Helper()
	outline, ok := jssyntax.Parse(strings.NewReplacer("x0", "x_", "x1", "x_", "x2", "x_", "x3", "x_").Replace(marked), dialect)
	if !ok {
		t.Errorf("cannot read %s", marked)
		return
	}
	got := []byte(outline.Text)
	marks := map[int32]byte{jssyntax.None: '0'}
	for _, use := range outline.Uses {
		if outline.WordAt(use.Start) == "x_" {
			if marks[use.Binding] == 0 {
				marks[use.Binding] = '0' + byte(len(marks))
			}
			got[use.Start+1] = marks[use.Binding]
		}
	}
	if string(got) != marked {
		t.Errorf("dialect %d:\n got %s\nwant %s", dialect, got, marked)
	}
}

func TestEraseTypes(t *testing.T) {
	for typed, want := range map[string]string{
		"n as number": "n",
		"(due! as unknown as Map<string, 1[]>)!.size":  "(due).size",
		"due! + <number>n / 2":                         "due+n/2",
		"first<Row>(rows) satisfies Row | undefined":   "first(rows)",
		"rows.map(<T,>(row: T, i?: number): T => row)": "rows.map((row,i)=>row)",
		"const all: Row[] = [] as const; `${n!}`":      "constall=[];`${n}`",
		"a < b && c > d ? !e : { as: f !== g }":        "a<b&&c>d?!e:{as:f!==g}",
		"'n as number' + (":                            "'nasnumber'+(",
	} {
		if got := jssyntax.EraseTypes(typed); strings.ReplaceAll(got, " ", "") != want || len(got) != len(typed) {
			t.Errorf("%s became %q, want %s", typed, got, want)
		}
	}
}
