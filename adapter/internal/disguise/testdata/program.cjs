#!/usr/bin/env node
'use strict'
// Prints all that a program can learn of its own text. The test edits it before each name.
const vm = require('node:vm');
const print = (value) => console.log(JSON.stringify(value));
const own = (stack) => stack.split('\n').filter((line) => line.includes('program.cjs'));
const fail = (é, wide = '😀') => [é, wide, new Error('made')][2], twice = (n) => [n].map((m) => fail(m * 2))[0];
class Shape { static of(n) { return new Shape(n); } constructor(n) { this.error = twice(n); } }
const made = () => Shape.of(4 / 2).error.stack;

print([own(made()), `${fail}${twice}${Shape}${made}${Function.prototype.toString}`, (function () { return this; })() === undefined]);
print(own(eval('[0].map(() => new Error("evaluated"))[0]').stack));

const usual = Error.prepareStackTrace;
const places = (_, sites) => sites.filter((site) => site.getFileName()?.endsWith('program.cjs')).map((site) =>
  [`${site}`, site.getFunctionName(), site.getLineNumber(), site.getColumnNumber(), site.getEnclosingColumnNumber(), site.getPosition(), site.constructor.name]);
Error.prepareStackTrace = places;
print([made(), Error.prepareStackTrace === places]);
Error.prepareStackTrace = (error, sites) => `chained ${(usual ?? places)(error, sites.slice(0, 3))}`;
print(made());
Error.prepareStackTrace = undefined;
print([own(made()), Error.prepareStackTrace === undefined]);
Error.prepareStackTrace = usual;
class Derived extends Error {}
Derived.prepareStackTrace = places;
print([own(made()), Error.prepareStackTrace === usual, Object.keys(Derived), Error.stackTraceLimit]);

// An error of another realm, with frames of this script.
print(own(vm.runInNewContext('() => new Error("other")')().stack));
(async () => { await 0; await (async () => { await 0; print(own(made())); })(); })();
