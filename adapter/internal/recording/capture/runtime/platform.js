// Runs in a debuggee, as a part of the recorder: what differs between Node and a browser.
/* exported makePlatform */

/**
 * Everything is taken now, before the program can replace it, as with fake timers.
 * @param {((name: string) => any) | undefined} load Node's require, or undefined in a browser.
 */
function makePlatform(load) {
  /** @type {any} */
  const global = globalThis;
  // A worker that has yet to start lacks these.
  let { setTimeout, btoa } = global;
  const resolved = Promise.resolve();
  const common = {
    /** @type {(work: () => void) => unknown} */
    soon: resolved.then.bind(resolved),
    /** @type {(work: () => void, ms: number) => void} It does not keep the program alive. */
    later: (work, ms) => void (setTimeout ??= global.setTimeout)(work, ms).unref?.(),
  };
  if (load) {
    const { Buffer } = load('node:buffer'), process = load('node:process');
    const toText = Function.prototype.call.bind(Buffer.prototype.base64Slice);
    return {
      ...common,
      /** @type {() => any} */
      asyncResource: load('node:async_hooks').executionAsyncResource,
      isUnderRunner: () => ['NODE_TEST_CONTEXT', 'JEST_WORKER_ID', 'VITEST'].some((name) => name in process.env) || process.moduleLoadList.includes('NativeModule test'),
      /** @type {(object: unknown) => boolean} */
      isProxy: load('node:util').types.isProxy,
      /** @type {(bytes: Uint8Array, length: number) => string} */
      toBase64: (bytes, length) => toText(bytes, 0, length),
      /** @type {(handle: (error: unknown) => void) => void} */
      onUncaught: (handle) => process.on('uncaughtExceptionMonitor', handle),
      /** @type {(handle: () => void) => void} */
      onExit: (handle) => process.on('exit', handle),
    };
  }

  // A page has no test for a proxy, whose traps are the program's code. So each is noted as it is made.
  const proxies = new WeakSet(), Original = Proxy, { revocable } = Proxy, { fromCharCode } = String, { apply } = Reflect;
  const add = proxies.add.bind(proxies);
  /** @type {<T extends object>(proxy: T) => T} */
  const noted = (proxy) => (add(proxy), proxy);
  global.Proxy = new Original(Original, { construct: (_, args) => noted(new Original(args[0], args[1])) });
  Original.revocable = new Original(revocable, {
    apply(target, self, args) {
      const made = apply(target, self, args);
      add(made.proxy);
      return made;
    },
  });
  return {
    ...common,
    asyncResource() {},
    isUnderRunner: () => false,
    isProxy: /** @type {(object: unknown) => boolean} */ (proxies.has.bind(proxies)),
    /** @type {(bytes: Uint8Array, length: number) => string} */
    toBase64(bytes, length) {
      const MAX_ARGUMENTS = 4096;
      let text = '';
      for (let at = 0; at < length; at += MAX_ARGUMENTS) text += apply(fromCharCode, undefined, bytes.subarray(at, Math.min(at + MAX_ARGUMENTS, length)));
      return (btoa ??= global.btoa)(text);
    },
    /** @type {(handle: (error: unknown) => void) => void} */
    onUncaught(handle) {
      global.addEventListener('error', (/** @type {any} */ event) => handle(event.error));
      global.addEventListener('unhandledrejection', (/** @type {any} */ event) => handle(event.reason));
    },
    /** @type {(handle: () => void) => void} */
    onExit: (handle) => global.addEventListener('pagehide', handle),
  };
}
