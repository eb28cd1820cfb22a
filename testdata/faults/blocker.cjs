// Does what each line of its input says. It blocks until the pipe "gate" is written to, and spins until there is a file "enough".
const { execSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const inspector = require('node:inspector');
const { Worker } = require('node:worker_threads');

const listeners = () => process.eventNames().flatMap((name) => process.listeners(name).map(() => String(name)));
const commands = {
  block() {
    execSync('echo blocked >&2; cat gate', { stdio: ['ignore', 'ignore', 'inherit'] });
    fs.writeSync(2, 'unblocked\n'); // @unblocked
  },
  spin() {
    fs.writeSync(2, 'spinning\n');
    while (!fs.existsSync('enough'));
  },
  close() {
    inspector.close();
    console.log('closed');
  },
  async workers() {
    while (!fs.existsSync('enough')) await once(new Worker('', { eval: true }), 'exit');
    console.log('all workers ran');
  },
  async state() {
    // By then Node has done all that a signal asked for.
    await new Promise((resolve) => setTimeout(resolve, 5));
    const globals = Object.getOwnPropertyNames(globalThis).filter((name) => name.startsWith('__stepgate'));
    const added = listeners().filter((name) => !own.includes(name));
    console.log(`left [${[...globals, ...added, inspector.url() ?? []].flat()}]`);
  },
};
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => commands[line]());
console.log('ready');
const own = listeners();
