// Runs in a debuggee, as a part of hooks.js.
/* exported keepCrashHeading */

/**
 * Above an uncaught error, Node prints the line that threw it last. That could be a line that we
 * have changed, or our own rethrow, and Node is told to pass over those: see instrument.Opening.
 * This prints what is then missing, from the place at which the error was made.
 * @param {Kit} kit
 * @param {any} process
 * @param {{global: string, opening: string, restore(text: string): string}} rewriting
 * @param {{rethrown: unknown, fatal: unknown}} hooks
 */
function keepCrashHeading(kit, process, { global, opening, restore }, hooks) {
  /** @type {(name: string) => any} */
  const builtin = (name) => process?.getBuiltinModule?.(name);
  // A test runner's context has a stand-in, and a worker's errors are printed by its parent.
  if (!process || builtin("node:process") !== process || !builtin("node:worker_threads").isMainThread) return;

  /** @type {(wasRethrown: boolean) => string} */
  function missingHeading(wasRethrown) {
    const session = new (builtin("node:inspector").Session)();
    /** @type {(method: string, params?: object) => any} The reply is synchronous. */
    const ask = (method, params) => {
      let reply;
      session.post(method, params, (/** @type {unknown} */ _, /** @type {unknown} */ result) => (reply = result));
      return reply;
    };
    session.connect();
    try {
      const errorObjectId = ask("Runtime.evaluate", { expression: `${global}.c.fatal` }).result.objectId;
      const details = ask("Runtime.getExceptionDetails", { errorObjectId }).exceptionDetails;
      // Where V8 captures no stacks for debuggers, only the text of the error's own tells.
      const frame = details.lineNumber < 0 ? /\n {4}at (?:[^(\n]*\()?(.+):(\d+):(\d+)/.exec(details.exception.description) : null;
      const { lineNumber, columnNumber } = frame ? { lineNumber: Number(frame[2]) - 1, columnNumber: Number(frame[3]) - 1 } : details;
      /** @type {(script: any) => string} */
      const nameOf = ({ isModule, url }) => (isModule || !url.startsWith("file:") ? url : builtin("node:url").fileURLToPath(url));
      /** @type {any} */
      let script;
      session.on("Debugger.scriptParsed", (/** @type {any} */ { params }) => {
        if (frame ? nameOf(params) === frame[1] : params.scriptId === details.scriptId) script = params;
      });
      ask("Debugger.enable");
      const running = ask("Debugger.getScriptSource", { scriptId: script.scriptId }).scriptSource.split(/\r\n|[\n\r\u2028\u2029]/)[lineNumber - script.startLine];
      if (!wasRethrown && !running.includes(opening)) return "";
      const line = restore(running);
      return `${nameOf(script)}:${lineNumber + 1}\n${line}\n${line.slice(0, columnNumber).replace(fromPromise ? /$^/ : /\bthrow[\s(]*$/, "").replace(/[^\t]/g, " ")}^\n\n`;
    } finally {
      session.disconnect();
    }
  }

  let fromPromise = false;
  process.on("uncaughtExceptionMonitor", (/** @type {unknown} */ error, /** @type {string} */ origin) => {
    try {
      if (kit.previews.typeOf(error) !== "error" || process.listenerCount("uncaughtException") > 0 || process.hasUncaughtExceptionCaptureCallback()) return;
      // For a rejection, Node itself goes by the error's stack.
      fromPromise = origin === "unhandledRejection";
      hooks.fatal = error;
      const heading = missingHeading(!fromPromise && error === hooks.rethrown);
      if (heading === "") return;
      // Node prints the error once it has told the program of the exit.
      const { emit } = process;
      process.emit = function (/** @type {unknown[]} */ ...args) {
        const result = Reflect.apply(emit, this, args);
        if (args[0] === "exit") builtin("node:fs").writeSync(2, heading);
        return result;
      };
    } catch {
      // The error and its stack are printed all the same.
    }
  });
}
