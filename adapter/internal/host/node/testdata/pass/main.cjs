// Loads a text in each way that Node has, and prints what could give a rewriting away.
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const { Module: CommonJS, register } = require('node:module');
const vm = require('node:vm');
const { Worker } = require('node:worker_threads');

const sending = (word, more = '') => `"é😀";/*${'send'} ${word}*/${more}`;
const named = (name) => `${__dirname}/${name}.js`;
const stack = '\nconsole.log(new Error().stack)';

async function failure(load) {
  try {
    await load();
  } catch (error) {
    console.log(error.stack);
  }
}

(async () => {
  require('./shared.cjs');
  require('./required.mjs');
  await import('./imported.mjs');
  require('./typeless.js');
  if (process.features.typescript) require('./typed.cts');
  vm.runInThisContext(sending('script', stack), named('script'));
  new vm.Script(sending('context', stack), { filename: named('context') }).runInContext(vm.createContext({ console }));
  vm.compileFunction(sending('function', stack), [], { filename: named('function'), parsingContext: vm.createContext({ console }) })();
  const module = new vm.SourceTextModule(sending('vm-module'), { identifier: named('module'), context: vm.createContext() });
  await module.link(() => {});
  await module.evaluate();
  vm.runInThisContext(`/*${'é'.repeat(100000)}*/${sending('large')}`, named('large'));
  require('./bundle.cjs');

  vm.runInThisContext(`[/*${'send'} broken*/]`, named('broken'));
  vm.runInThisContext(sending('cached'), { filename: named('cached'), produceCachedData: true });
  vm.runInThisContext(sending('skipped'), named('node_modules/unwanted'));
  vm.runInThisContext(sending('outside'), `${__dirname}-other/unwanted.js`);

  await failure(() => new CommonJS('')._compile('let let;', named('invalid')));
  await failure(() => import('data:text/javascript,let let'));
  await failure(() => import('data:text/javascript,import { none } from "node:path"'));
  await failure(() => new vm.Script(sending('invalid', '('), named('invalid')));
  await failure(() => vm.compileFunction('('));
  await failure(() => vm.runInThisContext('1', { timeout: -1 }));
  console.log(`${vm.compileFunction}`, Object.keys(globalThis), Error.stackTraceLimit);

  process.stdout.write(execFileSync(process.execPath, [require.resolve('./shared.cjs')]));
  await once(new Worker(require.resolve('./shared.cjs')), 'exit');
  register('./hooks.mjs', `file://${__filename}`);
  await import('./hooked.cjs');
})();
