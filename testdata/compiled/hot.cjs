// Calls a function very often, with one bad call, and ends in the way that its argument names.
function rate(i) {
  const factor = i === 77777 ? NaN : 2;
  return i * factor; // @rate
}

function pass(i) {
  return rate(i) + (i < 0 ? i.no.such.thing : 0); // @pass
}

function fail() {
  throw new RangeError('the end');
}

function work() {
  for (let i = 0; i < 100000; i++) pass(i);
}

const ends = {
  dry: work,
  exit: () => (work(), process.exit(3)),
  listener: () => process.on('exit', work),
  kill: () => (work(), require('node:child_process').spawnSync(process.execPath, ['-e', 'process.kill(process.ppid, "SIGKILL")'])),
  throw: () => (work(), fail()),
  worker: () => new (require('node:worker_threads').Worker)(__filename, { argv: ['exit'] }),
  read: () => pass(-1),
  reject: async () => pass(-1),
};
ends[process.argv[2]]();
