/* exported createSites */

/**
 * Reads the stack, and leaves the program's own settings for stacks as they were.
 * @param {ReturnType<typeof createShapes>} shapes
 */
function createSites({ bare, uncurry }) {
  const { getOwnPropertyDescriptor } = Object;
  const { defineProperty, deleteProperty } = Reflect;
  const Failure = /** @type {any} */ (globalThis.Error);
  const { captureStackTrace } = Failure;
  const startsWith = uncurry(String.prototype.startsWith);
  const isDeno = "Deno" in globalThis;
  // Built-ins such as Array's map have frames too.
  const MAX_SITES = 24;

  /** @type {(name: string, descriptor: PropertyDescriptor | undefined) => unknown} */
  const putBack = (name, descriptor) => (descriptor ? defineProperty(Failure, name, bare(descriptor)) : deleteProperty(Failure, name));

  /** @type {<T>(above: Function, count: number, read: (sites: any[]) => T) => T | undefined} Reads the frames below a function's. Gives nothing where Error is frozen. */
  function readSites(above, count, read) {
    const limit = getOwnPropertyDescriptor(Failure, "stackTraceLimit");
    const prepare = getOwnPropertyDescriptor(Failure, "prepareStackTrace");
    /** @type {any} */
    let result;
    /** @type {(_: unknown, sites: any[]) => void} */
    const take = (_, sites) => void (result = read(sites));
    try {
      if (!defineProperty(Failure, "stackTraceLimit", bare({ value: count, configurable: true }))) return undefined;
      if (!defineProperty(Failure, "prepareStackTrace", bare({ value: take, configurable: true }))) return undefined;
      const holder = bare({ stack: undefined });
      captureStackTrace(holder, above);
      // Newer versions of V8 call take only now.
      void holder.stack;
      return result;
    } catch {
      return undefined;
    } finally {
      putBack("stackTraceLimit", limit);
      putBack("prepareStackTrace", prepare);
    }
  }

  /** @type {(name: string) => boolean} */
  const isRuntimes = (name) => startsWith(name, "node:") || (startsWith(name, "stepgate:") && name !== "stepgate:evaluate");

  /**
   * Gives the program's places in the frames below a function's and so many more, as in an error's stack.
   * With `direct` it gives nothing if the first of those frames is the runtime's, or ours.
   * @type {(above: Function, skipped: number, count: number, direct?: boolean) => string | undefined}
   */
  function placesBelow(above, skipped, count, direct) {
    return readSites(above, MAX_SITES, (sites) => {
      let text = "";
      for (let i = 0, depth = -skipped; i < sites.length && depth < count; i++) {
        const site = sites[i];
        if (site.getLineNumber() === null || site.isAsync() || depth++ < 0) continue;
        // Deno maps a site's line and its file's name, but not its script's.
        const name = (isDeno && site.getFileName()) || (site.getScriptNameOrSourceURL() ?? "");
        if (!isRuntimes(name)) text += ` at ${name}:${site.getLineNumber()}:${site.getColumnNumber()}\n`;
        else if (direct && depth === 1) return undefined;
      }
      return text;
    });
  }

  return { readSites, placesBelow };
}
