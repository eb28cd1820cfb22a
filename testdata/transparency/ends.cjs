// Ends in the way that its argument names.
require('./work.cjs')();
process.on('exit', (code) => console.error('exit', code, process.listenerCount('exit')));
// Packages such as signal-exit act after the listeners.
const { emit } = process;
process.emit = function (event, ...rest) {
  const result = emit.call(this, event, ...rest);
  if (event === 'exit') console.error('after the listeners');
  return result;
};
Error.stackTraceLimit = 1;
({
  dry: () => (process.exitCode = 2),
  exit: () => process.exit(3),
  kill: () => process.kill(process.pid, 'SIGTERM'),
  throw() {
    throw new TypeError('the end');
  },
  reject: () => void Promise.reject(new TypeError('the end')),
})[process.argv[2]]();
