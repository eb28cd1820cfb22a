// Adapts the program's standard streams to the pipes that stepgate reads.
'use strict';

const { fstatSync } = require('node:fs');
const { attempt, wrap, wrapped } = require('./wrap.cjs');

/**
 * @param {number} fd
 * @returns {string} "device:inode", both signed.
 */
function identityOf(fd) {
  // Without bigint the result stays in a buffer that fs.realpathSync reads by
  // mistake: after a pipe it stops early, and a symlinked main script fails to load.
  const stat = attempt(() => fstatSync(fd, { bigint: true }));
  return stat ? `${BigInt.asIntN(64, stat.dev)}:${BigInt.asIntN(64, stat.ino)}` : 'none';
}

/**
 * @param {number} fd
 * @param {string[]} pipes The identity of each pipe that stepgate reads.
 */
function leadsToStepgate(fd, pipes) {
  return pipes.includes(identityOf(fd));
}

/**
 * Shows a standard stream to action before the program gets it. Creating the
 * stream now would slow the start of a program that never uses it.
 * @param {'stdout' | 'stderr'} name
 * @param {(stream: NodeJS.WriteStream & {_handle?: {setBlocking?(on: boolean): void}}) => void} action
 */
function atFirstUse(name, action) {
  const create = Object.getOwnPropertyDescriptor(process, name)?.get;
  if (!create) return;
  let isUsed = false;
  /** @type {typeof action} */
  const first = (stream) => {
    isUsed = true;
    action(stream);
  };
  Object.defineProperty(process, name, { get: wrapped(create, () => (isUsed ? undefined : first)) });
}

/**
 * Makes writes to a pipe wait, as they do to a terminal. Node would queue what
 * does not fit, keep it back during a pause, and drop it at process.exit().
 * @param {'stdout' | 'stderr'} name
 */
function writeSynchronously(name) {
  atFirstUse(name, (stream) => stream._handle?.setBlocking?.(true));
}

/**
 * Puts a note with its length before each text that the global console writes
 * straight to one of stepgate's pipes. The inspector reports those texts too.
 * @param {string} marker
 * @param {boolean[]} isOurs Says for each descriptor whether it is such a pipe.
 */
function markConsole(marker, isOurs) {
  const key = Object.getOwnPropertySymbols(console).find((symbol) => symbol.description === 'kWriteToConsole');
  if (!key) return;
  const internals = /** @type {Record<string | symbol, unknown>} */ (/** @type {unknown} */ (console));
  const plainWrite = require('node:stream').Writable.prototype.write;
  const { byteLength } = Buffer;
  /** @type {unknown[]} On Windows, Node itself gives a pipe's stream a _write, and a _writev of null. */
  const nodesOwn = [null];
  if (process.platform === 'win32') {
    for (const name of /** @type {const} */ (['stdout', 'stderr'])) atFirstUse(name, (stream) => nodesOwn.push(stream._write));
  }

  /** @param {NodeJS.WriteStream & {fd: number}} stream */
  const isUntouched = (stream) =>
    isOurs[stream?.fd] &&
    stream === (stream.fd === 1 ? process.stdout : process.stderr) &&
    stream.write === plainWrite &&
    (!Object.hasOwn(stream, '_write') || nodesOwn.includes(stream._write)) &&
    (!Object.hasOwn(stream, '_writev') || nodesOwn.includes(stream._writev));

  wrap(console, key, ([which]) => {
    const property = which.description === 'kUseStdout' ? '_stdout' : '_stderr';
    const stream = /** @type {NodeJS.WriteStream & {fd: number}} */ (internals[property]);
    if (!isUntouched(stream)) return undefined;
    // The console still has to indent the text and end the line, so it gets a stand-in for the stream.
    internals[property] = {
      listenerCount: stream.listenerCount.bind(stream),
      once: stream.once.bind(stream),
      removeListener: stream.removeListener.bind(stream),
      write(/** @type {string} */ text, /** @type {() => void} */ done) {
        const note = text && attempt(() => marker + byteLength(text).toString(16).padStart(8, '0'));
        return stream.write(note ? note + text : text, 'utf8', done);
      },
    };
    return () => {
      internals[property] = stream;
    };
  });
}

/**
 * Tells the debugger what the console printed for an object that formats itself. The
 * inspector has just reported the call with the object's fields, and cannot ask it again.
 */
function reportCustomFormats() {
  const { debug } = /** @type {any} */ (require('node:inspector')).console;
  const { isProxy } = require('node:util').types;
  const { getPrototypeOf, hasOwn } = Object;
  const custom = Symbol.for('nodejs.util.inspect.custom');

  /** @param {any} value */
  const formatsItself = (value) => {
    for (let link = value; typeof link === 'object' && link !== null && !isProxy(link); link = getPrototypeOf(link)) {
      // A watch puts one on Object.prototype.
      if (hasOwn(link, custom) && (link === value || getPrototypeOf(link) !== null)) return true;
    }
    return false;
  };
  for (const key of Object.getOwnPropertySymbols(console)) {
    if (!key.description?.startsWith('kFormatFor')) continue;
    wrap(console, key, ([args]) => (args.some(formatsItself) ? (text) => debug('stepgate:printed', text) : undefined));
  }
}

module.exports = { identityOf, leadsToStepgate, markConsole, reportCustomFormats, writeSynchronously };
