// A part of disguise.js.
/* exported keepCrashHeading */

/**
 * Above an uncaught error, Node prints the line that threw it last. That could be a line that we
 * have changed, or our own rethrow, and Node is told to pass over those: see silencer in disguise.go.
 * This prints what is then missing, from the place at which the error was made.
 * @param {any} process
 * @param {{name: string, silencer: string}} marks
 * @param {(text: string) => string} restore
 * @param {{rethrown: unknown, fatal: unknown}} entry The global of that name.
 * @param {WeakMap<object, ErrorSite>} origins
 */
function keepCrashHeading(process, { name, silencer }, restore, entry, origins) {
  /** @type {(name: string) => any} */
  const builtin = (name) => process?.getBuiltinModule?.(name);
  if (!process?.getBuiltinModule) return;

  /** @type {(file: string, line: number, text: string, column: number) => string} */
  const heading = (file, line, text, column) => `${file}:${line + 1}\n${text}\n${text.slice(0, column).replace(/[^\t]/g, " ")}^\n`;
  /** @type {(url: string) => string} */
  const pathOf = (url) => (url.startsWith("file:") ? builtin("node:url").fileURLToPath(url) : url);

  /** @type {(file: string, line: number, column: number) => string | undefined} */
  function mappedHeading(file, line, column) {
    const map = process.sourceMapsEnabled ? builtin("node:module").findSourceMap(file) : undefined;
    const { originalSource, originalLine, originalColumn } = map?.findEntry(line, column) ?? {};
    if (originalSource === undefined) return undefined;
    const { sources, sourcesContent } = map.payload;
    const source = sourcesContent?.[sources.indexOf(originalSource)] ?? builtin("node:fs").readFileSync(pathOf(originalSource), "utf8");
    return heading(pathOf(originalSource), originalLine, source.split(/\r?\n/)[originalLine], originalColumn) + (process.version.startsWith("v20.") ? "\n" : "");
  }

  /** @type {(wasRethrown: boolean, fromPromise: boolean) => string} */
  function missingHeading(wasRethrown, fromPromise) {
    const session = new (builtin("node:inspector").Session)();
    /** @type {(method: string, params?: object) => any} The reply is synchronous. */
    const ask = (method, params) => {
      let reply;
      session.post(method, params, (/** @type {unknown} */ _, /** @type {unknown} */ result) => (reply = result));
      return reply;
    };
    session.connect();
    try {
      const errorObjectId = ask("Runtime.evaluate", { expression: `${name}.fatal` }).result.objectId;
      const details = ask("Runtime.getExceptionDetails", { errorObjectId }).exceptionDetails;
      // Where V8 captures no stacks for debuggers, only the error's own tells, which that evaluation has had formatted.
      const origin = details.lineNumber < 0 ? origins.get(/** @type {object} */ (entry.fatal)) : undefined;
      const { lineNumber, columnNumber } = origin ?? details;
      /** @type {(script: any) => string} */
      const nameOf = ({ isModule, url }) => (isModule ? url : pathOf(url));
      /** @type {any} */
      let script;
      session.on("Debugger.scriptParsed", (/** @type {any} */ { params }) => {
        if (origin ? nameOf(params) === origin.name : params.scriptId === details.scriptId) script = params;
      });
      ask("Debugger.enable");
      const running = ask("Debugger.getScriptSource", { scriptId: script.scriptId }).scriptSource.split(/\r\n|[\n\r\u2028\u2029]/)[lineNumber - script.startLine];
      if (!wasRethrown && !running.includes(silencer)) return "";
      const line = restore(running);
      const before = restore(running.slice(0, columnNumber));
      const column = (fromPromise ? before : before.replace(/\bthrow[\s(]*$/, "")).length;
      return `${mappedHeading(nameOf(script), lineNumber, column) ?? heading(nameOf(script), lineNumber, line, column)}\n`;
    } finally {
      session.disconnect();
    }
  }

  process.on("uncaughtExceptionMonitor", (/** @type {unknown} */ error, /** @type {string} */ origin) => {
    try {
      // A worker's errors are printed by its parent.
      if (!builtin("node:worker_threads").isMainThread || !builtin("node:util").types.isNativeError(error)) return;
      if (process.listenerCount("uncaughtException") > 0 || process.hasUncaughtExceptionCaptureCallback()) return;
      // For a rejection, Node itself goes by the error's stack.
      const fromPromise = origin === "unhandledRejection";
      entry.fatal = error;
      const missing = missingHeading(!fromPromise && error === entry.rethrown, fromPromise);
      if (missing === "") return;
      // Node prints the error once it has told the program of the exit.
      const { emit } = process;
      process.emit = function (/** @type {unknown[]} */ ...args) {
        const result = Reflect.apply(emit, this, args);
        if (args[0] === "exit") builtin("node:fs").writeSync(2, missing);
        return result;
      };
    } catch {
      // The error and its stack are printed all the same.
    }
  });
}
