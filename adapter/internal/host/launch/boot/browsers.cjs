// Lets stepgate into a browser that the program starts for a debugger of its own,
// as Playwright does. That one's pipe cannot be shared, so the browser also gets a port.
'use strict';

const { existsSync } = require('node:fs');
const { attempt, wrap } = require('./wrap.cjs');

const BANNER = /(?:\r?\n)?DevTools listening on (ws:\/\/\S+)\r?\n/;
/** The longest wait for stepgate, and the time between two looks. */
const PATIENCE_MS = 10_000;
const INTERVAL_MS = 5;

/**
 * Stops this thread, and so the program's first page, until stepgate has attached or has ended the launch.
 * @param {number | undefined} pid
 */
function awaitStepgate(pid) {
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (let left = PATIENCE_MS; left > 0; left -= INTERVAL_MS) {
    if (existsSync(`${__dirname}/browser-${pid}`) || !existsSync(`${__dirname}/settings.json`)) return;
    Atomics.wait(never, 0, 0, INTERVAL_MS);
  }
}

/** @param {(browser: {pid: number | undefined, url: string}) => boolean} report Says whether stepgate will hear of it. */
function watchBrowsers(report) {
  /**
   * @param {import('node:child_process').ChildProcess} child
   * @param {{args?: string[], stdio?: unknown}} options
   * @returns {(() => void) | undefined} To be called once the child has started.
   */
  function prepare(child, options) {
    const { args = [], stdio } = options;
    const pipeAt = args.findIndex((arg) => /^--remote-debugging-pipe(?:=|$)/.test(arg));
    const hasPort = args.some((arg) => arg.startsWith('--remote-debugging-port='));
    // The browser names its port on stderr.
    const isRead = ((Array.isArray(stdio) ? stdio[2] : stdio) ?? 'pipe') === 'pipe';
    if ((pipeAt < 0 && !hasPort) || !isRead) return undefined;
    if (!hasPort) options.args = args.toSpliced(pipeAt + 1, 0, '--remote-debugging-port=0');

    return () => {
      Object.assign(child, { spawnargs: args });
      let isFound = false;
      wrap(child.stderr, 'push', (pushed) => {
        const text = !isFound && Buffer.isBuffer(pushed[0]) ? pushed[0].toString('latin1') : '';
        const url = BANNER.exec(text)?.[1];
        if (!url) return;
        isFound = true;
        if (!hasPort) pushed[0] = Buffer.from(text.replace(BANNER, ''), 'latin1');
        if (report({ pid: child.pid, url })) awaitStepgate(child.pid);
      });
    };
  }

  require('node:diagnostics_channel').subscribe('child_process', (message) => {
    const child = /** @type {{process: import('node:child_process').ChildProcess}} */ (message).process;
    // The wrapper of children.cjs, which this one calls, takes both away again.
    attempt(() => wrap(child, 'spawn', ([options]) => prepare(child, options)));
  });
}

module.exports = { watchBrowsers };
