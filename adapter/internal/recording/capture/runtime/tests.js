// Runs in a debuggee, as a part of the recorder: follows each test's function, and asks its runner for the verdict.
/* exported makeTests */

/** @typedef {() => [outcome: number, error?: unknown] | undefined} Verdict Gives nothing while the runner has not decided. */

/**
 * @param {(code: number, ...values: unknown[]) => void} note Reports an event at once.
 * @param {ReturnType<typeof makePlatform>} platform
 * @param {ReturnType<typeof makeClasses>} classes
 * @param {() => void} onStart
 */
function makeTests(note, { later, asyncResource, isUnderRunner }, classes, onStart) {
  const TEST_START = 4, TEST_END = 5, PASSED = 1, FAILED = 2, SKIPPED = 3;
  const POLL_MS = 2;
  const { apply } = Reflect;
  const { then } = Promise.prototype;
  /** @type {Record<string, number | undefined>} */
  const outcomes = { pass: PASSED, passed: PASSED, fail: FAILED, failed: FAILED, skip: SKIPPED, pending: SKIPPED };
  /** @type {Map<number, Verdict>} */
  const undecided = new Map();
  let count = 0, group = '', polling = false, anyDeclared = false, mayBeTested = false;
  /** @type {unknown} */
  let latestRealm = globalThis;
  /** @type {unknown} The runner's own object for the latest test that notice has met. */
  let noticed;
  /** @type {{handle?: any} | undefined} */
  let declared;

  /** @type {(state: string, error: unknown) => ReturnType<Verdict>} */
  const given = (state, error) => (outcomes[state] ? [outcomes[state], error] : undefined);

  /** @type {(realm: any) => {test: any, verdict: Verdict} | undefined} Asks vitest, jest and Node which test is running. */
  function runningTest(realm) {
    const task = classes.own(realm, '__vitest_worker__')?.current;
    if (task?.type === 'test') return { test: task, verdict: () => given(task.result?.state, task.result?.errors?.[0]) };
    const circus = realm[Object.getOwnPropertySymbols(realm).find((symbol) => symbol.description === 'JEST_STATE_SYMBOL') ?? ''];
    const entry = circus?.currentlyRunningTest;
    if (entry) return { test: entry, verdict: () => (circus.currentlyRunningTest === entry ? undefined : [entry.errors.length > 0 ? FAILED : PASSED, entry.errors.flat()[0]]) };
    const test = asyncResource();
    if (!test || classes.of(test).name !== 'Test' || classes.own(test, 'endTime') !== null) return undefined;
    return { test, verdict: () => (test.endTime === null ? undefined : [test.skipped || test.isTodo ? SKIPPED : test.passed ? PASSED : FAILED, test.error?.cause ?? test.error]) };
  }

  /** @type {(handle: any) => Verdict | undefined} handle is what mocha or jasmine returned as the test was declared. */
  function verdictOf(handle) {
    if (classes.own(handle, 'type') === 'test') return () => given(handle.pending ? 'pending' : handle.state, handle.err);
    const spec = classes.own(handle, 'result');
    return spec?.failedExpectations ? () => given(spec.status, spec.failedExpectations[0]?.error) : undefined;
  }

  /** @type {(name: string, verdict: Verdict | undefined) => number} */
  function start(name, verdict) {
    collect();
    if (verdict) undecided.set(count + 1, verdict);
    onStart();
    note(TEST_START, ++count, name);
    return count;
  }

  function collect() {
    undecided.forEach((verdict, id) => {
      const decided = verdict();
      if (!decided) return;
      undecided.delete(id);
      note(TEST_END, id, decided[0], decided[1], true);
    });
  }

  function poll() {
    collect();
    polling = undecided.size > 0;
    if (polling) later(poll, POLL_MS);
  }

  /** @type {(name: string, args: any[]) => string} Fills in the name of one row of a table. */
  function fill(name, args) {
    let next = 0;
    /** @type {(value: unknown, otherwise: string) => string} */
    const show = (value, otherwise) => (value === undefined || typeof value === 'object' || typeof value === 'function' ? otherwise : String(value));
    return name.replace(/%[sdifjopO]|\$(\w+)/g, (mark, key) => show(key ? classes.peek(args[0], key) : args[next++], mark));
  }

  /** @type {(id: number, context: any) => boolean} ava and tap go on after an assertion has failed. */
  function hasFailed(id, context) {
    const failed = context && (typeof context.title === 'string' ? context.passed === false : typeof context.passing === 'function' && !context.passing());
    if (failed) note(TEST_END, id, FAILED, undefined, false);
    return failed;
  }

  /** @type {(name: string, verdict: Verdict | undefined, context: unknown, run: () => any) => unknown} */
  function runTest(name, verdict, context, run) {
    const id = start(name, verdict);
    /** @type {(outcome: number, error?: unknown) => void} */
    function end(outcome, error) {
      note(TEST_END, id, outcome, error, false);
      if (!polling) poll();
    }
    tests.context = classes.peek(context, 'pass') ? context : tests;
    tests.check = () => void (hasFailed(id, tests.context) && (tests.context = tests));
    const outer = group;
    group = `${name} > `;
    try {
      const result = run();
      if (typeof result !== 'object' || result === null || classes.of(result).name !== 'Promise') return (end(PASSED), result);
      /** @param {unknown} error */
      const failed = (error) => {
        end(FAILED, error);
        if (!verdict) throw error;
      };
      const followed = apply(then, result, [(/** @type {unknown} */ value) => (end(PASSED), value), failed]);
      // An unknown runner may not await the test, and its rejection must then stay unhandled.
      return verdict ? result : followed;
    } catch (error) {
      end(FAILED, error);
      throw error;
    } finally {
      group = outer;
    }
  }

  /** @type {(name: string, run: () => unknown) => unknown} */
  function runGroup(name, run) {
    const outer = group;
    group = `${name} > `;
    try {
      return run();
    } finally {
      group = outer;
    }
  }

  const tests = {
    /** @type {unknown} After a call of one of this object's methods, check must be called. */
    context: undefined,
    check() {},
    collect,
    run: runTest,
    /** @param {unknown} realm The global object of a script that starts. */
    loading(realm) {
      latestRealm = realm;
      mayBeTested ||= isUnderRunner();
    },
    /** Comes before each outermost call. It finds the tests that a dependency declares, as from a folder of cases. */
    notice() {
      const running = anyDeclared || !mayBeTested ? undefined : runningTest(latestRealm);
      if (!running || running.test === noticed) return;
      noticed = running.test;
      start(`${running.test.name}`, running.verdict);
      if (!polling) poll();
    },
    /** @type {(realm: unknown, args: any[], isGroup: boolean) => unknown[]} Returns the arguments to pass on. */
    declare(realm, args, isGroup) {
      const index = args.findIndex((arg, i) => i > 0 && typeof arg === 'function');
      const name = group + (typeof args[0] === 'string' ? args[0] : (classes.own(args[0], 'name') ?? ''));
      const test = (declared = /** @type {{handle?: any}} */ ({}));
      if (index < 0) return args;
      anyDeclared = true;
      args[index] = new Proxy(args[index], {
        // Runners find a test's fixtures in its text.
        get: (body, key) => (key === 'toString' ? () => body.toString() : body[key]),
        apply(body, self, list) {
          const run = () => apply(body, self, list);
          return isGroup ? runGroup(fill(name, list), run) : runTest(fill(name, list), runningTest(realm)?.verdict ?? verdictOf(test.handle), list[0], run);
        },
      });
      return args;
    },
    /** @param {unknown} handle */
    declared(handle) {
      if (declared && typeof handle === 'object') declared.handle = handle;
      declared = undefined;
    },
  };
  tests.context = tests;
  return tests;
}
