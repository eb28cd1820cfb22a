// Calls what the bootloader lies under in each documented form, and in invalid ones.
import childProcess, { ChildProcess, exec, execFile, execFileSync, execSync, fork, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:inspector';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { compileFunction, runInThisContext } from 'node:vm';
import report from './report.cjs';
import work from './work.cjs';

const require = createRequire(import.meta.url);
const ended = (child) => Promise.all([child.stdout && text(child.stdout), child.stderr && text(child.stderr), once(child, 'close')]);
const called = (start) => new Promise((resolve) => void start((...results) => resolve(results)));
const shape = (f) => [f.name, f.length, Reflect.ownKeys(f).map(String)];
const attributes = (owner, name) => Object.entries(Object.getOwnPropertyDescriptor(owner, name)).map(([key, value]) => [key, typeof value === 'function' ? shape(value) : value]);
const banners = 'Debugger attached.\nFor help, see: https://nodejs.org/en/docs/inspector\nWaiting for the debugger to disconnect...\n';
const listening = 'Debugger listening on ws://127.0.0.1:1/0f2c936f-b1cd-4ac9-aab3-f63b0f33d55e\n';

work();
await report([
  () => Object.entries(childProcess).map(([name, f]) => [name, shape(f), `${f}`.length]),
  () => [spawn, exec, execFile, fork, spawnSync, execSync, execFileSync].map((f) => f === require('node:child_process')[f.name]),
  () => [shape(exec[promisify.custom]), shape(ChildProcess.prototype.spawn), shape(open), open === require('node:inspector').open],
  () => [attributes(process, 'stdout'), attributes(process, 'stderr'), attributes(require('node:inspector'), 'open')],
  () => [Object.keys(require.cache), Object.keys(globalThis), process.execArgv],
  () => [spawn('true')].map((child) => [Reflect.ownKeys(child).map(String), Object.keys(child.stdout)]),

  () => ended(spawn('echo', ['--port', 3000])),
  () => ended(spawn('echo', [null, undefined, true, 1n, ['a', 'b'], { toString: () => 'object' }])),
  () => ended(spawn('echo')),
  () => ended(spawn('echo', null, { stdio: ['ignore', 'pipe', 'ignore'] })),
  () => ended(spawn('pwd', { cwd: pathToFileURL('/'), env: Object.freeze({ PATH: process.env.PATH }) })),
  () => ended(spawn('echo $0 >&2; exit 4', { shell: true })),
  () => ended(spawn('sh', ['-c', 'echo $0'], { argv0: 'other', detached: true, stdio: 'overlapped' })),
  () => text(spawn('sh', ['-c', 'echo three >&3'], { stdio: [0, 1, 2, 'pipe'] }).stdio[3]),
  () => once(spawn('sleep', [60], { timeout: 1, killSignal: 'SIGKILL' }), 'close'),
  () => once(spawn('sleep', [60], { signal: AbortSignal.abort('why') }), 'close'),
  () => once(spawn('no-such-program', [1]), 'close'),
  () => spawn(),
  () => spawn(''),
  () => spawn('echo', 'text'),
  () => spawn('echo', [], null),
  () => spawn('echo', ['a\0b']),
  () => spawn('echo', [Symbol('no')]),
  () => spawn('echo', { stdio: 'nowhere' }),
  () => spawn('echo', { timeout: -1 }),
  () => new ChildProcess().spawn(),
  () => new ChildProcess().spawn({ file: 'echo', args: 7 }),
  () => new ChildProcess().spawn({ file: 'echo', envPairs: 7 }),

  () => called((done) => exec('echo out; echo err >&2; exit 1', done)),
  () => called((done) => exec('echo é', { encoding: 'buffer' }, done)),
  () => called((done) => execFile('echo', done)),
  () => called((done) => execFile('echo', [1, 2], { encoding: 'hex' }, done)),
  () => promisify(exec)('echo promised'),
  () => promisify(execFile)('sh', ['-c', 'exit 5']),
  () => exec(7),
  () => execFile('echo', [], {}, 'no function'),
  () => fork(7),
  () => fork('work.cjs', { stdio: [0, 1, 2] }),

  () => spawnSync('echo', ['--port', 3000]),
  () => spawnSync('cat', { input: new Uint8Array([0xff, 0]), maxBuffer: Infinity }),
  () => spawnSync('echo', null, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }),
  () => spawnSync('echo', ['too long for node'], { maxBuffer: 2 }).error.code,
  () => spawnSync('no-such-program'),
  () => spawnSync('echo', { maxBuffer: -1 }),
  () => spawnSync('cat', { input: 7 }),
  () => execSync('echo out; echo err >&2; exit 6'),
  () => execFileSync('echo', [3000], { encoding: 'utf8' }),

  () => spawnSync('printf', [listening + banners]),
  () => ended(spawn('sh', ['-c', 'printf "$0"; printf "$0" >&2', listening + banners])),
  () => spawnSync('printf', [banners], { stdio: 'inherit' }).status,
  () => void process.stderr.write('Debugger attached.\n'),

  () => [console.log(), console.log('%s:%d', 'a', 1, Symbol('b')), console.error(''), console.table([{ a: 1 }])],
  () => console.log({ [Symbol.for('nodejs.util.inspect.custom')]: () => JSON.parse('{') }),
  () => compileFunction('return a + 1', ['a'], { filename: 'work.cjs' })(1),
  () => compileFunction(7),
  () => runInThisContext('(', { filename: 'work.cjs' }),
  () => require('./missing.cjs'),
  () => require(7),
  () => import('./missing.mjs'),
]);
