// Runs first in every Node process of a launched program, through NODE_OPTIONS.
// It opens the inspector, announces it to stepgate and waits to be let go.
// Whatever goes wrong here, the program must run on.
'use strict';

const fs = require('node:fs');
const { watchBrowsers } = require('./browsers.cjs');
const { watchChildren } = require('./children.cjs');
const { identityOf, leadsToStepgate, markConsole, reportCustomFormats, writeSynchronously } = require('./streams.cjs');
const { attempt, wrap } = require('./wrap.cjs');

// The program may replace these later.
const { closeSync, fstatSync, openSync, statSync, writeSync } = fs;

/**
 * @typedef {object} Settings
 * @property {string} launch The launch's name, which starts the lines that we write among the banners.
 * @property {string} preload The option that loads this file.
 * @property {string} denoPreload What takes its place for a command that may run Deno.
 * @property {boolean} denoProject Says that any command may.
 * @property {string} restricted The pattern of a command that turns Node's permission model on.
 * @property {string} otherRuntime The pattern of a command that runs another runtime than Node.
 * @property {number} port The inspector port of the first process, or 0.
 * @property {string[]} pipes "device:inode" of the pipes that stepgate reads.
 * @property {string} marker Starts a note to stepgate inside the output.
 * @property {boolean} markConsole Asks for notes on what the console writes.
 * @property {string} network Names stepgate's network namespace, if the system has them.
 */

/**
 * Takes letters to stepgate.
 * @typedef {object} Post
 * @property {(letter: object) => boolean} send
 * @property {() => void} close
 */

/** @returns {string} The main script's real path, Node's name for the code of -e, or "" if this process runs none. */
function mainScript() {
  /** @param {RegExp} flag */
  const has = (flag) => process.execArgv.some((arg) => flag.test(arg));
  if (has(/^(?:-e|-p|-pe|--eval|--print)(?:=|$)/)) return '[eval]';
  const script = process.argv[1];
  if (!script || script === '-' || has(/^(?:--test|--watch|--watch-path|--run)(?:=|$)/)) return '';
  const path = require('node:path').resolve(script);
  return attempt(() => require.resolve(path)) ?? path;
}

/** @param {Settings} settings */
function openInspector(settings) {
  const inspector = require('node:inspector');
  if (settings.port) {
    attempt(() => {
      // Only the first process to get here can create the file.
      fs.writeFileSync(`${__dirname}/port-taken`, '', { flag: 'wx' });
      inspector.open(settings.port, '127.0.0.1');
    });
  }
  if (!inspector.url()) inspector.open(0, '127.0.0.1');
}

/**
 * Waits for Runtime.runIfWaitingForDebugger, unless announce fails.
 *
 * Node handles the inspector's messages between any two statements, and forgets
 * a release that comes before the wait. So the announcement is made from inside
 * the wait, on the event that says it has begun.
 * @param {() => boolean} announce
 */
function hold(announce) {
  const inspector = require('node:inspector');
  const session = new inspector.Session();
  session.connect();
  session.once('NodeRuntime.waitingForDebugger', () => {
    if (!announce()) session.post('Runtime.runIfWaitingForDebugger');
  });
  // The reply is synchronous. The first releases of Node 20 lack the event.
  let hasEvent = false;
  session.post('NodeRuntime.enable', (/** @type {Error | null} */ error) => {
    hasEvent = !error;
  });
  try {
    if (hasEvent || announce()) inspector.waitForDebugger();
  } finally {
    session.disconnect();
  }
}

/**
 * @param {Settings} settings
 * @returns {Post}
 * @throws if stepgate would not get a letter
 */
function openPost({ launch, pipes }) {
  /** @type {(fd: number, text: string) => boolean} */
  const write = (fd, text) => attempt(() => writeSync(fd, text)) === Buffer.byteLength(text);
  if (process.permission) {
    // The program's permissions may keep us from the mailbox, but not from a descriptor that is open.
    if (leadsToStepgate(2, pipes)) return { send: (letter) => write(2, `${launch}: ${JSON.stringify(letter)}\n`), close() {} };
  } else {
    // This file is removed when the launch ends.
    statSync(`${__dirname}/settings.json`);
  }
  // This throws if stepgate no longer reads.
  const { O_WRONLY, O_APPEND, O_NONBLOCK = 0 } = fs.constants;
  const mailbox = openSync(`${__dirname}/mailbox`, O_WRONLY | O_APPEND | O_NONBLOCK);
  return { send: (letter) => write(mailbox, `\n${JSON.stringify(letter)}\n`), close: () => closeSync(mailbox) };
}

/**
 * @param {Settings} settings
 * @param {object} letter
 * @returns {boolean} Whether stepgate will get it.
 */
function report(settings, letter) {
  const post = attempt(() => openPost(settings));
  const isSent = post?.send(letter) ?? false;
  post?.close();
  return isSent;
}

/**
 * @param {Settings} settings
 * @param {string} command
 */
function reportRestricted(settings, command) {
  report(settings, { restricted: command.slice(0, 200) });
}

/**
 * Keeps the banners that we are about to cause from whoever reads descriptor 2.
 * @param {Settings} settings
 * @param {'opened' | 'joined'} how "joined" is for an inspector that the program has opened.
 * @returns {(() => void) | undefined} To be called once stepgate has connected.
 */
function hideBanners({ launch, pipes }, how) {
  const stat = fstatSync(2, { bigint: true });
  const leadsToNode = process.platform === 'win32' ? !stat.isFile() && !stat.isCharacterDevice() : stat.isSocket();
  if (!leadsToNode && !leadsToStepgate(2, pipes)) return require('./mute.cjs').mute();
  // Both of these readers drop the banners that this line announces.
  writeSync(2, `${launch}: ${how}\n`);
  return undefined;
}

/**
 * On Windows only stepgate can tell which streams lead to it. It answers in a file, while the process is held.
 * @param {Settings} settings
 */
function asksForPipes(settings) {
  return process.platform === 'win32' && settings.markConsole;
}

/**
 * Opens the inspector unless the program has, and waits until stepgate lets the process go.
 * @param {Settings} settings
 * @returns {boolean} Whether descriptor 2 had to be muted.
 */
function meetStepgate(settings) {
  const inspector = require('node:inspector');
  const post = openPost(settings);
  const unmute = attempt(() => hideBanners(settings, inspector.url() ? 'joined' : 'opened'));
  try {
    if (!inspector.url()) openInspector(settings);
    const url = inspector.url();
    if (url) {
      const streams = asksForPipes(settings) ? [identityOf(1), identityOf(2)] : undefined;
      hold(() => post.send({ held: { pid: process.pid, url, script: mainScript() }, streams }));
      post.send({ running: url });
    }
  } finally {
    unmute?.();
    post.close();
  }
  return Boolean(unmute);
}

/**
 * A process has one inspector, and inspector.open() throws if that is open. So
 * ours makes way for the program's, and stepgate then connects to that.
 * @param {Settings} settings
 */
function yieldInspector(settings) {
  const inspector = require('node:inspector');
  const ours = inspector.url();
  wrap(inspector, 'open', (args) => {
    if (inspector.url() !== ours) return undefined;
    inspector.close();
    // The wait for a debugger is the wait for stepgate.
    if (args[2]) args[2] = false;
    return () => void meetStepgate({ ...settings, port: 0 });
  });
}

/** Under the permission model, only a Node that has --allow-inspector can be debugged. */
function isInspectorDenied() {
  return Boolean(process.permission) && !`${process.execArgv} ${process.env.NODE_OPTIONS}`.includes('--allow-inspector');
}

/** @param {Settings} settings */
function start(settings) {
  if ('Deno' in globalThis) {
    // Anything more could ask for a permission.
    if (leadsToStepgate(2, settings.pipes)) writeSync(2, `${settings.launch}: {"unheldDeno":true}\n`);
    return;
  }
  // Tools that find --inspect there act on it.
  if (process.env.NODE_OPTIONS?.includes(settings.denoPreload)) process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(settings.denoPreload, () => settings.preload);
  // The entry has to stay, since Node's test runner requires its preloads twice.
  Object.defineProperty(require.cache, __filename, { enumerable: false });
  // From another network namespace, stepgate could not reach the inspector.
  const network = settings.network && attempt(() => fs.readlinkSync('/proc/self/ns/net'));
  if (network ? network !== settings.network : settings.network && !process.permission) return;
  attempt(() => watchChildren(settings, (command) => reportRestricted(settings, command), (runtime) => report(settings, { runtime })));
  if (!process.permission) attempt(() => watchBrowsers((browser) => report(settings, { browser })));
  if (!require('node:worker_threads').isMainThread) return;

  if (leadsToStepgate(1, settings.pipes)) attempt(() => writeSynchronously('stdout'));
  if (leadsToStepgate(2, settings.pipes)) attempt(() => writeSynchronously('stderr'));
  if (isInspectorDenied()) {
    // This process could not keep the banners of its children from the program.
    const others = process.env.NODE_OPTIONS?.replace(settings.preload, '').trim();
    if (others) process.env.NODE_OPTIONS = others;
    else delete process.env.NODE_OPTIONS;
    reportRestricted(settings, ['node', ...process.execArgv, ...process.argv.slice(1, 2)].join(' '));
    return;
  }
  const wasOpen = require('node:inspector').url();
  const wasMuted = meetStepgate(settings);
  if (asksForPipes(settings)) attempt(() => settings.pipes.push(...JSON.parse(fs.readFileSync(`${__dirname}/pipes-${process.pid}`, 'utf8'))));
  if (settings.markConsole) attempt(() => markConsole(settings.marker, [0, 1, 2].map((fd) => fd > 0 && leadsToStepgate(fd, settings.pipes))));
  attempt(reportCustomFormats);
  if (wasMuted) attempt(require('./mute.cjs').muteAtExit);
  if (!wasOpen) yieldInspector(settings);
}

module.exports = { start };
