// Runs in wrangler's Node process before its own code, inside a function that calls the exported one.
/* exported watchWorkerd */

/** How long wrangler waits for a stepgate that does not answer. */
const LONGEST_HOLD_MS = 20_000;

/**
 * Tells stepgate of each workerd that has an inspector. Wrangler sends it no request before it
 * has read the ports from descriptor 3, so those lines are held back until the breakpoints are set.
 * @param {string} name A binding, which is taken out of the globals. An event of that name, with the PID, ends the hold.
 */
function watchWorkerd(name) {
  /** @type {(payload: string) => void} */
  const tell = Reflect.get(globalThis, name);
  Reflect.deleteProperty(globalThis, name);
  /** @type {import('node:events').EventEmitter} */
  const events = process;
  // A Worker takes one debugger. With this set, wrangler leaves that place to the one that launched it.
  process.env.VSCODE_INSPECTOR_OPTIONS ??= '{}';

  /** @type {(pid: number | undefined, control: import('node:stream').Readable) => void} */
  function hold(pid, control) {
    /** @type {(Buffer | null)[]} */
    const held = [];
    let told = false;
    const release = (which = pid) => {
      if (which !== pid) return;
      clearTimeout(timer);
      events.off(name, release);
      Reflect.deleteProperty(control, 'push');
      for (const chunk of held.splice(0)) control.push(chunk);
    };
    const timer = setTimeout(release, LONGEST_HOLD_MS).unref();
    events.on(name, release);
    control.push = (chunk) => {
      held.push(chunk);
      const text = held.join('');
      const port = /"listen-inspector".*?"port":\s*(\d+)\D/.exec(text)?.[1];
      if (chunk === null) {
        release();
      } else if (port && !told && text.includes('"entry"')) {
        // The Workers exist by the time that socket listens.
        told = true;
        tell(`${pid} ${port}`);
      }
      return true;
    };
  }

  process.getBuiltinModule('node:diagnostics_channel').subscribe('child_process', (message) => {
    const child = /** @type {{process: import('node:child_process').ChildProcess}} */ (message).process;
    // This event comes before any of the child's output.
    child.once('spawn', () => {
      const has = (/** @type {string} */ flag) => child.spawnargs.some((arg) => arg.startsWith(flag));
      if (has('--inspector-addr=') && has('--control-fd=3')) hold(child.pid, /** @type {import('node:stream').Readable} */ (child.stdio[3]));
    });
  });
}
