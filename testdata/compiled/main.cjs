// Runs shop.cjs through each of Node's loaders, one after another.
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { setImmediate: turn } = require('node:timers/promises');
const vm = require('node:vm');
const { Worker } = require('node:worker_threads');

const filename = require.resolve(`./${'sh'}op.cjs`);
const text = fs.readFileSync(filename, 'utf8');
const context = () => vm.createContext({ console });

(async () => {
  for (const load of [
    () => require(filename),
    () => vm.compileFunction(text, [], { filename, parsingContext: context() })(),
    () => new vm.Script(`(function () {\n${text}\n})`, { filename, lineOffset: -1 }).runInContext(context())(),
    () => process.stdout.write(execFileSync(process.execPath, [filename])),
    () => once(new Worker(filename), 'exit'),
  ]) {
    await load();
    await turn();
  }
})();
