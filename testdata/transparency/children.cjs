// Reads the output of Node processes, which stepgate attaches to.
const { execFile, execSync, fork, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const { text } = require('node:stream/consumers');
const { promisify } = require('node:util');
const { Worker } = require('node:worker_threads');

const sh = (command) => execSync(command, { encoding: 'utf8' });

require('./work.cjs')();
require('./report.cjs')([
  () => sh('node -p 41+1 2>&1 | head -1'),
  () => sh('(node ends.cjs dry; echo $?) 2>&1 | cat'),
  () => sh('(node ends.cjs exit; echo $?) 2>&1 | cat'),
  () => sh('(node ends.cjs throw; echo $?) 2>&1 | cat'),
  () => sh('(node ends.cjs kill; echo $?) 2>&1 | cat'),
  () => sh('node -p 41+1 >>log 2>&1; cat log; rm log'),
  () => spawnSync('node', ['ends.cjs', 'reject']),
  () => spawnSync('sh', ['-c', 'node -p "`printf 1`" 2>&1; echo Debugger attached.'], { maxBuffer: 30 }),
  () => promisify(execFile)('node', ['-e', 'console.error("Debugger attached.")', '--', '--inspect']),
  () => text(fork('ends.cjs', ['exit'], { silent: true }).stderr),
  () => once(new Worker('require("worker_threads").parentPort.postMessage(require("child_process").spawnSync("node", ["-e", "0"]).stderr.length)', { eval: true }), 'message'),
]);
