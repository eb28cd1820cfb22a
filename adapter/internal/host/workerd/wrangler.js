// Runs in wrangler's Node process before its own code, inside a function that calls the exported one.
/* exported watchWorkerd */

/** How long wrangler waits for a stepgate that does not answer. */
const LONGEST_HOLD_MS = 20_000;

/** @typedef {import('node:child_process').ChildProcess} Child */

/**
 * Tells stepgate of each workerd that has an inspector, and holds it twice: before it has its code, and before its first request.
 * @param {string} name A binding, which is taken out of the globals. stepgate's orders are events of the process: the name, a word and a PID.
 */
function watchWorkerd(name) {
  /** @type {(payload: string) => void} */
  const tell = Reflect.get(globalThis, name);
  Reflect.deleteProperty(globalThis, name);
  /** @type {import('node:events').EventEmitter} */
  const events = process;
  const fs = process.getBuiltinModule('node:fs');
  // A Worker takes one debugger. With this set, wrangler leaves that place to the one that launched it.
  process.env.VSCODE_INSPECTOR_OPTIONS ??= '{}';

  /** @type {(order: string, action: (file?: string) => void) => () => void} Acts once: on the order, on the result's call, or when the time is up. */
  function awaitOrder(order, action) {
    /** @param {string} [file] */
    const obey = (file) => {
      if (events.listenerCount(order) === 0) return;
      clearTimeout(timer);
      events.removeAllListeners(order);
      // An order can interrupt any code.
      setImmediate(action, file);
    };
    const timer = setTimeout(obey, LONGEST_HOLD_MS).unref();
    events.on(order, obey);
    return obey;
  }

  /** @type {(child: Child, stdin: import('node:stream').Writable) => void} workerd reads all its Workers' code from there, and runs it at once. */
  function holdConfig({ pid }, stdin) {
    stdin._write = (config, encoding, done) => {
      Reflect.deleteProperty(stdin, '_write');
      const save = `${name} save ${pid}`;
      events.once(save, (file) => fs.writeFileSync(file, config, { mode: 0o600, flag: 'wx' }));
      awaitOrder(`${name} start ${pid}`, (file) => {
        events.removeAllListeners(save);
        stdin._write(takeFile(file) ?? config, encoding, done);
      });
      tell(`${pid} 0`);
    };
  }

  /** @param {string} [file] */
  function takeFile(file) {
    try {
      const bytes = file ? fs.readFileSync(file) : undefined;
      if (file) fs.rmSync(file);
      return bytes;
    } catch {
      // The launch is ending.
      return undefined;
    }
  }

  /** With this spelling, wrangler takes our preload for VS Code's once it has the ports, and starts a Node on a script that is not there. */
  function hidePreload() {
    const options = process.env.NODE_OPTIONS;
    const hidden = options?.replace(/--require (?="[^"]*stepgate-)/, '--require=');
    if (hidden === options) return;
    process.env.NODE_OPTIONS = hidden;
    setImmediate(() => void (process.env.NODE_OPTIONS = options));
  }

  /** @type {(child: Child, control: import('node:stream').Readable) => void} Wrangler sends no request before it has read the ports from there. */
  function holdPorts({ pid }, control) {
    /** @type {(Buffer | null)[]} */
    const held = [];
    let told = false;
    const release = awaitOrder(`${name} serve ${pid}`, () => {
      hidePreload();
      Reflect.deleteProperty(control, 'push');
      for (const chunk of held.splice(0)) control.push(chunk);
    });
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
    const child = /** @type {{process: Child}} */ (message).process;
    // Node sets this last as it starts the child, before wrangler can write to it.
    Object.defineProperty(child, 'stdio', {
      configurable: true,
      set(stdio) {
        Object.defineProperty(child, 'stdio', { value: stdio, configurable: true, enumerable: true, writable: true });
        const has = (/** @type {string} */ flag) => child.spawnargs.some((arg) => arg.startsWith(flag));
        if (!child.pid || !has('--inspector-addr=') || !has('--control-fd=3')) return;
        if (child.stdin && has('--binary')) holdConfig(child, child.stdin);
        // This event comes before any of the child's output.
        child.once('spawn', () => holdPorts(child, /** @type {import('node:stream').Readable} */ (child.stdio[3])));
      },
    });
  });
}
