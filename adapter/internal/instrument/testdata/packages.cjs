// Puts one package to work and prints the result. Standard input names a rewritten copy for some of its files.
'use strict';

const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');

const [modules, name] = process.argv.slice(2);
const copies = JSON.parse(fs.readFileSync(0, 'utf8'));
const counts = { lines: 0, entered: 0, left: 0 };
globalThis.__seen = { line: () => counts.lines++, enter: () => counts.entered++, leave: () => counts.left++ };
globalThis.pass = () => {};

const compile = Module.prototype._compile;
Module.prototype._compile = function (text, file, ...rest) {
  return compile.call(this, copies[file] ? fs.readFileSync(copies[file], 'utf8') : text, file, ...rest);
};

const read = (file) => fs.readFileSync(path.join(modules, file), 'utf8');
const failure = (action) => {
  try {
    return action();
  } catch (error) {
    return `${error}`;
  }
};
const sample = read('acorn-walk/dist/walk.js');

const work = {
  typescript(ts) {
    const files = { 'a.ts': `${sample}\nenum E { A }\nasync function* f<T>(x: T[]) { for await (const y of x) yield y?.z ?? E.A }\nconst n: number = "";` };
    let emitted = '';
    const options = { target: ts.ScriptTarget.ES5, noLib: true, types: [], sourceMap: true, downlevelIteration: true };
    const host = { ...ts.createCompilerHost(options), getSourceFile: (file, target) => ts.createSourceFile(file, files[file], target), writeFile: (_, text) => (emitted += text) };
    const program = ts.createProgram(['a.ts'], options, host);
    program.emit();
    return [emitted, program.getSemanticDiagnostics().map((problem) => [problem.start, ts.flattenDiagnosticMessageText(problem.messageText, '\n')])];
  },
  acorn: (acorn) => [acorn.parse(sample, { ecmaVersion: 'latest', locations: true }), failure(() => acorn.parse('let a; let a', { ecmaVersion: 'latest' }))],
  terser: (terser) => terser.minify(sample, { toplevel: true, sourceMap: true }),
  yaml: (yaml) => [yaml.parse(yaml.stringify(JSON.parse(read('yaml/package.json')))), yaml.parse('a: &x [1, {b: 2}]\nc: *x\nd: |\n  text\n'), failure(() => yaml.parse('a: [1'))],
  handlebars(handlebars) {
    const template = '{{#each scripts as |text key|}}{{@index}} {{key}}: {{#if text}}{{text}}{{else}}none{{/if}}\n{{/each}}';
    return [handlebars.compile(template)(JSON.parse(read('yaml/package.json'))), handlebars.precompile(template), failure(() => handlebars.precompile('{{#a}}'))];
  },
  semver: (semver) => ['^1.2.3', '~0.2', '1.x || >=2.5.0-rc.1 <3', '1.2 - 2', 'bad'].flatMap((range) =>
    ['1.2.4', '0.2.9', '2.5.0-rc.2', '3.0.0'].map((version) => [semver.validRange(range), semver.satisfies(version, range), semver.inc(version, 'prerelease')])),
};

Promise.resolve(work[name](require(path.join(modules, name)))).then((result) => {
  console.log(JSON.stringify(result));
  console.error(JSON.stringify(counts));
});
