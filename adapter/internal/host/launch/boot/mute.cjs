// Node prints banners on descriptor 2 when its inspector opens, when a debugger
// connects and when the process ends, and has no switch for that. If a shell's
// pipe or a terminal is behind it, nothing of ours could take them out again. So
// the descriptor points to /dev/null at those moments.
'use strict';

const { closeSync, constants, fstatSync, openSync, readFileSync, readlinkSync } = require('node:fs');
const { attempt, wrap } = require('./wrap.cjs');

const { O_APPEND, O_NOCTTY, O_WRONLY } = constants;
const { getActiveResourcesInfo, pid } = process;

/** No system has a signal with this number. */
const NO_SIGNAL = 1000;

/**
 * Node has no dup(), so a descriptor is copied by opening its name under /dev/fd.
 * On Linux that fails for a socket, and gives a file an offset of its own.
 * @returns {number} The flags with which the copy acts as descriptor 2 does, or 0 if none would.
 */
function flagsOfCopy() {
  const stat = fstatSync(2, { bigint: true });
  if (process.platform === 'darwin') return stat.isSocket() ? 0 : O_WRONLY;
  if (process.platform !== 'linux') return 0;
  if (/^(?:pipe:|\/dev\/pts\/\d)/.test(readlinkSync('/dev/fd/2'))) return O_WRONLY | O_NOCTTY;
  const flags = stat.isFile() ? /^flags:\s*(\d+)/m.exec(readFileSync('/proc/self/fdinfo/2', 'latin1'))?.[1] : '';
  return flags && parseInt(flags, 8) & O_APPEND ? O_WRONLY | O_APPEND : 0;
}

/**
 * Makes descriptor 2 another file. A new descriptor gets the lowest free number.
 * @param {string} path
 * @param {number} flags
 * @returns {boolean} False if another thread took the number first.
 */
function replaceStderr(path, flags) {
  closeSync(2);
  const lower = [];
  let fd;
  while ((fd = openSync(path, flags)) < 2) lower.push(fd);
  for (const spare of fd === 2 ? lower : [...lower, fd]) closeSync(spare);
  return fd === 2;
}

/** @returns {(() => void) | undefined} Undoes it. Nothing if descriptor 2 has to stay. */
function mute() {
  const flags = flagsOfCopy();
  // A request in the thread pool could open a file just when the number is free.
  if (!flags || getActiveResourcesInfo().some((kind) => /^(?:FS|Get.*Info)Req/.test(kind))) return undefined;
  closeSync(openSync('/dev/null', O_WRONLY));
  const copy = openSync('/dev/fd/2', flags);
  if (!replaceStderr('/dev/null', O_WRONLY)) {
    // Without an inspector, no banner can end up in the file that a worker has just opened.
    require('node:inspector').close();
    return () => {};
  }
  return () => {
    if (replaceStderr(`/dev/fd/${copy}`, flags)) closeSync(copy);
  };
}

/** Mutes the banner with which Node waits for its debugger, on each way out of the process. */
function muteAtExit() {
  const inspector = require('node:inspector');
  const { close, url } = inspector;
  const { queueMicrotask } = globalThis;
  const internals = /** @type {{_kill(pid: number, signal: number): void, _exiting: boolean, _events: unknown}} */ (/** @type {unknown} */ (process));
  const kill = internals._kill;

  // Node waits for its debugger before it sends itself a signal that it does not handle.
  const waitForDebuggerToLeave = () => {
    const unmute = url() && mute();
    if (!unmute) return;
    try {
      kill(pid, NO_SIGNAL);
      close();
    } finally {
      unmute();
    }
  };
  wrap(process, 'reallyExit', waitForDebuggerToLeave);
  wrap(process, '_kill', ([target, signal]) => (signal > 0 && [0, -1, pid, -pid].includes(target) && url() ? mute() : undefined));

  // Node reports an uncaught error to the debugger, prints the banner, sends this event, and later prints the error.
  wrap(process, '_fatalException', () => (isHandled) => {
    if (isHandled || !url()) return;
    const session = new inspector.Session();
    session.connect();
    session.post('NodeRuntime.notifyWhenWaitingForDisconnect', { enabled: true }, (/** @type {Error | null} */ error) => {
      const unmute = !error && mute();
      if (unmute) session.once('NodeRuntime.waitingForDisconnect', unmute);
    });
  });

  // When the event loop runs dry, Node looks up the listeners of "exit", calls
  // them, and runs the microtasks. A listener of ours would be counted among the program's.
  let events = internals._events;
  let isQueued = false;
  Object.defineProperty(process, '_events', {
    get() {
      if (internals._exiting && !isQueued) {
        isQueued = true;
        queueMicrotask(() => attempt(waitForDebuggerToLeave));
      }
      return events;
    },
    set(value) {
      if (this === process) events = value;
      else Object.defineProperty(this, '_events', { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

module.exports = { mute, muteAtExit };
