// Runs in a Node debuggee, inside a function that calls one of the exported
// ones. Each takes the name of the session's global first, and most then the number of a job.
/* exported evaluateInTurn, isWaiting, forgetJob, takeResult, setSecondDebugger */

/**
 * @typedef {object} Job
 * @property {Promise<unknown>} [ended] V8 holds a promise that a debugger waits for only weakly.
 * @property {(outcome: unknown) => void} [end] Set once the job has started.
 * @property {() => unknown} [result] Gives or throws what the code did.
 *
 * @typedef {{session: import('node:inspector').Session, jobs: Record<number, Job>}} Turns
 */

const WITHDRAWN = Symbol();

/**
 * The console's require comes first, since a test runner's context has a process object of its own.
 * @param {string} id
 * @returns {any}
 */
function builtin(id) {
  try {
    return require(id);
  } catch {
    return process.getBuiltinModule(id);
  }
}

/**
 * The state lives on a listener for the event by which a session undoes its work.
 * @param {string} name
 * @returns {Turns | undefined}
 */
function turnsOf(name) {
  for (const listener of builtin('node:process').listeners(name)) if (listener.turns) return listener.turns;
  return undefined;
}

/**
 * One inspector session serves all jobs, since V8 forgets the ids of heap objects whenever one ends.
 * @param {string} name
 * @returns {Turns}
 */
function openTurns(name) {
  const host = builtin('node:process');
  /** @type {Turns} */
  const turns = { session: new (builtin('node:inspector').Session)(), jobs: {} };
  turns.session.connect();
  /** @param {string} [only] */
  const undo = async (only) => {
    if (only) return;
    host.off(name, undo);
    for (const job of Object.values(turns.jobs)) job.end?.(WITHDRAWN);
    turns.jobs = {};
    // This may have interrupted a job, whose session must outlive the call.
    await 0;
    turns.session.disconnect();
  };
  undo.turns = turns;
  host.on(name, undo);
  return turns;
}

/**
 * In REPL mode V8 waits for a promise that it holds only weakly, and does not hand out. If that
 * is collected, the answer is lost, and Node crashes by calling us from within the collector.
 * @param {import('node:v8').PromiseHooks} hooks
 */
function keepNextPromises(hooks) {
  // It is the first, but for those that calls make while the script is held.
  const ENOUGH = 256;
  /** @type {unknown[]} */
  const promises = [];
  const stop = hooks.onInit((promise) => {
    if (promises.length < ENOUGH) promises.push(promise);
  });
  return { stop, release: () => void (promises.length = 0) };
}

/**
 * Evaluates in a microtask, through an inspector session inside the program.
 * @param {string} name
 * @param {number} id
 * @param {import('node:inspector').Runtime.EvaluateParameterType & {replMode?: boolean}} params
 * @returns {Promise<unknown>} A plain value that the code gave, WITHDRAWN, or an Error with
 * V8's refusal. Any other object says that takeResult has the outcome.
 * @throws if the program has no such session to give
 */
function evaluateInTurn(name, id, params) {
  const turns = turnsOf(name) ?? openTurns(name);
  const hooks = params.replMode && builtin('node:v8').promiseHooks;
  const { session } = turns;
  const objectGroup = `${name}j${id}`;
  /** @type {Job} */
  const job = (turns.jobs[id] = {});

  /**
   * Turns the inner session's handle into the value itself.
   * @param {import('node:inspector').Runtime.RemoteObject} remote
   */
  function valueOf({ objectId, unserializableValue, value }) {
    if (!objectId && !unserializableValue) return value;
    const box = { value };
    Reflect.defineProperty(globalThis, objectGroup, { value: box, configurable: true });
    session.post('Runtime.callFunctionOn', {
      functionDeclaration: `function(value){${objectGroup}.value=value}\n//# sourceURL=stepgate:\n`,
      ...(objectId ? { objectId } : { executionContextId: params.contextId ?? 1 }),
      arguments: [{ objectId, unserializableValue }],
      silent: true,
    });
    Reflect.deleteProperty(globalThis, objectGroup);
    return box.value;
  }

  /** @param {(outcome: unknown) => void} end */
  function stepgateTurn(end) {
    if (turns.jobs[id] !== job) return end(WITHDRAWN);
    job.end = end;
    /** @type {(value: unknown, threw?: boolean) => void} */
    const settle = (value, threw) => {
      job.result = () => {
        if (threw) throw value;
        return value;
      };
      end(threw || typeof value === 'object' || typeof value === 'function' || typeof value === 'symbol' ? { __proto__: null } : value);
    };
    const kept = hooks ? keepNextPromises(hooks) : undefined;
    session.post('Runtime.evaluate', { ...params, objectGroup, awaitPromise: false }, (refusal, reply) => {
      kept?.release();
      if (turns.jobs[id] !== job) return;
      if (refusal) return end(refusal);
      const value = valueOf(reply.exceptionDetails?.exception ?? reply.result);
      if (reply.exceptionDetails || !params.awaitPromise) return settle(value, !!reply.exceptionDetails);
      // By the next round trip, a rejection would have ended the program.
      (async () => value)().then(settle, (reason) => settle(reason, true));
    });
    kept?.stop();
  }

  // An async function does without the program's Promise and timers, which may be fakes.
  return (job.ended = (async () => ({ then: stepgateTurn }))());
}

/**
 * @param {string} name
 * @param {number} id
 * @param {boolean} giveUp Forgets the job if it is.
 * @returns {boolean}
 */
function isWaiting(name, id, giveUp) {
  const job = turnsOf(name)?.jobs[id];
  if (!job || job.end) return false;
  if (giveUp) forgetJob(name, id);
  return true;
}

/**
 * A job that has not started by now never does.
 * @param {string} name
 * @param {number} id
 */
function forgetJob(name, id) {
  const turns = turnsOf(name);
  turns?.jobs[id]?.end?.(WITHDRAWN);
  delete turns?.jobs[id];
  turns?.session.post('Runtime.releaseObjectGroup', { objectGroup: `${name}j${id}` });
}

/**
 * @param {string} name
 * @param {number} id
 */
function takeResult(name, id) {
  return turnsOf(name)?.jobs[id]?.result?.();
}

/**
 * Turns on or off a debugger that has no effect but that V8 ignores the ranges which a step passes over.
 * @param {string} name
 * @param {boolean} on
 */
function setSecondDebugger(name, on) {
  if (!on) return turnsOf(name)?.session.post('Debugger.disable');
  const { session } = turnsOf(name) ?? openTurns(name);
  session.post('Debugger.enable', { maxScriptsCacheSize: 0 });
  session.post('Debugger.setSkipAllPauses', { skip: true });
  // A script too is skipped only if every debugger skips it.
  session.post('Debugger.setBlackboxPatterns', { patterns: ['.'] });
}
