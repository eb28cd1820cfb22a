// Runs in a debuggee, as a part of the recorder: how Deno and Bun differ from Node, and their own test runners.
/* exported makeHost */

/** @typedef {ReturnType<typeof makePlatform> & {endsUnannounced?: boolean}} HostPlatform With that flag, no batch may wait for a timer. */
/** @typedef {ReturnType<typeof makeTests>} HostTests */

/**
 * Each member adapts one part of the recorder.
 * @param {((name: string) => any) | undefined} load As in makePlatform.
 */
function makeHost(load) {
  const ERROR = 6;
  /** @type {any} */
  const global = globalThis;
  // A Node program may define either global, as a shim or a mock.
  const { deno, bun } = load?.('node:process').versions ?? {};
  return {
    /** @type {(platform: HostPlatform) => HostPlatform} */
    platform(platform) {
      // Their runners declare no tests unseen, and in Deno a look at the environment needs a permission.
      const isUnderRunner = () => false;
      if (!deno) return bun ? { ...platform, isUnderRunner } : platform;
      return {
        ...platform,
        isUnderRunner,
        // Deno dismisses its debugger before it tells the program of the end, and its tests can fail for a timer that is left.
        endsUnannounced: true,
        soon: load?.('node:process').nextTick,
        onUncaught(handle) {
          global.addEventListener('error', (/** @type {any} */ event) => handle(event.error));
          global.addEventListener('unhandledrejection', (/** @type {any} */ event) => handle(event.reason));
        },
        onExit(handle) {
          global.addEventListener('unload', handle);
          // A worker that closes itself runs nothing more.
          if (global.WorkerGlobalScope && global.close) global.close = new Proxy(global.close, { apply: (close, self, args) => (handle(), Reflect.apply(close, self, args)) });
        },
      };
    },
    /** @type {(classes: ReturnType<typeof makeClasses>) => typeof classes} The recorder meets an error before the program can. */
    classes(classes) {
      const { of } = classes, mend = global.__stepgateDisguise?.mend;
      if (!bun || !mend) return classes;
      return {
        ...classes,
        of(object) {
          const found = of(object);
          if (found.shape === ERROR) mend(object);
          return found;
        },
      };
    },
    /** @type {(tests: HostTests) => HostTests} */
    tests(tests) {
      if (deno && global.Deno.test?.only) followDenoTests(global.Deno, tests);
      if (bun) followBunTests(tests);
      return tests;
    },
  };
}

/**
 * Under `deno test`, every way of declaring a test ends in Deno.test or in a step. So those are
 * followed, and not the calls in the program's text, which would count a test of @std/testing twice.
 * @param {any} Deno
 * @param {HostTests} tests
 */
function followDenoTests(Deno, tests) {
  const { apply } = Reflect;
  /** @type {WeakMap<object, {error: unknown}>} The first failure among the steps of each test's context. */
  const failedSteps = new WeakMap();
  /** @type {(context: any) => string} */
  const nameOf = (context) => (context.parent ? `${nameOf(context.parent)} > ${context.name}` : context.name);

  /** @type {(context: any, result: unknown) => Promise<void>} A test fails with its steps, which do not throw in it. */
  async function outcome(context, result) {
    try {
      await result;
      if (failedSteps.has(context)) throw failedSteps.get(context)?.error;
    } catch (error) {
      if (context.parent && !failedSteps.has(context.parent)) failedSteps.set(context.parent, { error });
      throw error;
    }
  }

  /** @type {ProxyHandler<any>} */
  const running = {
    apply(body, self, args) {
      const context = args[args.length - 1];
      // A test that is tried again has the same context.
      failedSteps.delete(context);
      if (!declarers.has(context.step)) context.step = declarer(context.step);
      // Deno prints the whole stack of a failure, so the function is not called from inside the recorder.
      /** @type {(outcome: Promise<void>) => void} */
      let end = () => {};
      const followed = /** @type {Promise<unknown>} */ (tests.run(nameOf(context), undefined, undefined, () => new Promise((resolve) => (end = resolve))));
      let result;
      try {
        result = apply(body, self, args);
      } catch (error) {
        result = Promise.reject(error);
      }
      end(outcome(context, result));
      return followed.then(() => result, () => result);
    },
  };

  /** @type {(arg: any) => unknown} */
  function following(arg) {
    if (typeof arg === 'function') return new Proxy(arg, running);
    return typeof arg?.fn === 'function' ? { ...arg, fn: following(arg.fn) } : arg;
  }

  const declarers = new WeakSet();
  /** @type {(declare: Function) => Function} */
  function declarer(declare) {
    const standIn = new Proxy(declare, { apply: (_, self, args) => apply(declare, self, args.map(following)) });
    declarers.add(standIn);
    return standIn;
  }

  for (const owner of [Deno.test, Deno.test.only]) {
    if (owner.each) owner.each = new Proxy(owner.each, { apply: (each, self, args) => declarer(apply(each, self, args)) });
  }
  Deno.test.only = declarer(Deno.test.only);
  Deno.test = declarer(Deno.test);
  tests.declare = (_, args) => args;
}

/**
 * Under `bun test`, a function that takes a callback has ended when it calls that.
 * @param {HostTests} tests
 */
function followBunTests(tests) {
  const { apply } = Reflect, { declare } = tests;
  tests.declare = (realm, args, isGroup) => {
    const index = args.findIndex((arg, i) => i > 0 && typeof arg === 'function');
    const body = args[index];
    if (isGroup || !body?.length) return declare(realm, args, isGroup);
    /** @type {() => unknown} */
    let run;
    args[index] = () => run();
    const declared = /** @type {Function} */ (declare(realm, args, isGroup)[index]);
    args[index] = new Proxy(body, {
      apply(_, self, list) {
        const done = list[list.length - 1];
        run = () => apply(body, self, list);
        if (typeof done !== 'function' || !done.name.endsWith('done')) return apply(declared, self, list);
        const called = new Promise((resolve, reject) => {
          list[list.length - 1] = (/** @type {unknown} */ error) => (error == null ? resolve(undefined) : reject(error), done(error));
        });
        let result;
        run = () => Promise.all([(result = apply(body, self, list)), called]);
        apply(declared, self, list).catch(() => {});
        return result;
      },
    });
    return args;
  };
}
