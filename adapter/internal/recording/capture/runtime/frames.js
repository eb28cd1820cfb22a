// Runs in a debuggee: the recorder's frames, whose methods the code from package weave calls.
/* exported makeRecorder */
/* global makeBatch, makeClasses, makeObjects, makeTests, makePlatform, makeHost */

/**
 * @param {((name: string) => any) | undefined} require
 * @param {(text: string) => void} send
 */
function makeRecorder(require, send) {
  const SWITCH = 0, EXIT = 2, THREW = 3, UNCAUGHT = 6;
  const MAX_PARAMETERS = 32;
  // A batch is sent once the program's microtasks have run, but no more often than this in each period.
  const PROMPT_BATCHES = 100, PERIOD_MS = 10;
  const host = makeHost(require);
  const platform = host.platform(makePlatform(require));
  const disguise = Reflect.get(globalThis, '__stepgateDisguise') ?? {};
  const batch = makeBatch(send, platform.toBase64);
  const classes = host.classes(makeClasses(platform.isProxy));
  const objects = makeObjects(batch, classes);
  const tests = host.tests(makeTests(note, platform, classes, objects.startTest));
  const { head, put, natural, FULL } = batch;
  const { see, identify, isObject } = objects;

  /** @type {Frame | undefined} The call that is running. */
  let running;
  /** @type {Frame | undefined} The one that the batch's reader believes is. */
  let told;
  let lastID = 0, prompt = PROMPT_BATCHES, scheduled = false, exiting = false, lastExit = -1;

  batch.onSent = () => {
    told = undefined;
    lastExit = -1;
  };

  function schedule() {
    scheduled = true;
    platform.soon(() => {
      // The stack is empty now, also if a call has ended or paused unseen.
      running = told = undefined;
      if (platform.endsUnannounced || --prompt > 0) sendScheduled();
      else platform.later(() => ((prompt = PROMPT_BATCHES), sendScheduled()), PERIOD_MS);
    });
  }

  function sendScheduled() {
    scheduled = false;
    batch.flush();
  }

  function makeRoom() {
    if (batch.end > FULL) {
      batch.flush();
      objects.fullBatches++;
    }
    if (!scheduled) schedule();
  }

  /** @param {Frame} frame */
  function switchTo(frame) {
    makeRoom();
    if (!frame.isRunning) {
      frame.isRunning = true;
      frame.below = running;
      objects.moment++;
    }
    batch.end = natural(head(batch.end, SWITCH, 1), frame.id);
    running = told = frame;
  }

  /** @type {(frame: Frame, code: number, count: number) => number} Returns the offset for the event's values. */
  function open(frame, code, count) {
    if (frame !== told || batch.end > FULL) switchTo(frame);
    return head(batch.end, code, count);
  }

  /** @param {Frame} frame */
  function leave(frame) {
    running = frame.below?.isRunning ? frame.below : undefined;
    frame.isRunning = false;
    frame.below = told = undefined;
  }

  /** @type {(code: number, ...values: unknown[]) => void} Sends an event that belongs to no call. */
  function note(code, ...values) {
    objects.moment++;
    const details = values.map((value) => see(value, 0));
    batch.end = values.reduce((/** @type {number} */ at, value, i) => put(at, value, details[i]), head(batch.end, code, values.length));
    batch.flush();
  }

  /** @type {(frame: Frame, site: number, count: number, value: unknown, object: unknown, key: unknown, changed: boolean) => void} */
  function access(frame, site, count, value, object, key, changed) {
    if (changed) objects.moment++;
    const detail = see(value, site), keyDetail = count > 2 ? identify(key, false) : 0, id = count > 1 ? identify(object, changed) : 0;
    let at = put(open(frame, site, count), value, detail);
    if (count > 1) at = put(at, isObject(object) ? object : undefined, id);
    batch.end = count > 2 ? put(at, key, keyDetail) : at;
  }

  /** @type {number[]} */
  const details = new Array(MAX_PARAMETERS + 2).fill(0);

  class Frame {
    isRunning = true;

    /**
     * @param {number} id
     * @param {Frame | undefined} below The call that started or resumed this one.
     */
    constructor(id, below) {
      this.id = id;
      this.below = below;
    }

    /** @type {(site: number, ...values: unknown[]) => Frame} Enters a function that this call made. The values are this and the parameters. */
    e(site, ...values) {
      const count = values.length > MAX_PARAMETERS ? MAX_PARAMETERS : values.length;
      if (running === undefined) tests.notice();
      objects.moment++;
      for (let i = 0; i < count; i++) details[i] = see(values[i], site);
      makeRoom();
      const frame = new Frame(lastID + 1, running);
      let at = natural(natural(natural(head(batch.end, site, 3 + count), frame.id), running ? running.id : 0), this.id);
      for (let i = 0; i < count; i++) at = put(at, values[i], details[i]);
      batch.end = at;
      lastID++;
      return (running = told = frame);
    }

    /** @type {(site: number, realm: unknown) => Frame} Enters a script's top level. */
    M(site, realm) {
      tests.loading(realm);
      return this.e(site);
    }

    /** Exits. */
    x() {
      try {
        lastExit = batch.end = open(this, EXIT, 0);
      } finally {
        leave(this);
      }
      if (exiting) batch.flush();
    }

    /** @param {unknown} error The one with which the call ends. */
    t(error) {
      disguise.rethrown = error;
      objects.moment++;
      const detail = see(error, THREW);
      batch.end = put(open(this, THREW, 1), error, detail);
    }

    /** @param {number} site A statement's. */
    s(site) {
      batch.end = open(this, site, 0);
    }

    /** @type {<T>(site: number, value: T) => T} Reports a value. */
    v(site, value) {
      const detail = see(value, site);
      batch.end = put(open(this, site, 1), value, detail);
      return value;
    }

    /** @type {<T>(site: number, before: T, after: T) => T} Reports x++ or x--. */
    u(site, before, after) {
      this.v(site, after);
      return before;
    }

    /** @type {<T>(site: number, value: T, object?: unknown, key?: unknown) => T} Reports the read of a member. */
    p(site, value, object, key) {
      access(this, site, arguments.length - 1, value, object, key, false);
      return value;
    }

    /** @type {Frame['p']} Reports a write or a delete. */
    w(site, value, object, key) {
      access(this, site, arguments.length - 1, value, object, key, true);
      return value;
    }

    /** @type {(site: number, object: any, key: any) => void} Reports a write that has happened, unless a setter took it. */
    j(site, object, key) {
      if (classes.holds(object, key)) access(this, site, 3, object[key], object, key, true);
    }

    /** @type {(site: number, before: any, object?: unknown, key?: unknown) => unknown} Reports object.key++. */
    i(site, before, object, key) {
      access(this, site, arguments.length - 1, typeof before === 'bigint' ? before + 1n : before + 1, object, key, true);
      return before;
    }

    /** @type {Frame['i']} Reports object.key--. */
    d(site, before, object, key) {
      access(this, site, arguments.length - 1, typeof before === 'bigint' ? before - 1n : before - 1, object, key, true);
      return before;
    }

    /** @type {<T>(site: number, result: T, ...touched: unknown[]) => T} Reports a call, with its receiver and those arguments that it may have changed. */
    c(site, result, ...touched) {
      // A recorded callee has reported its changes itself.
      const count = lastExit === batch.end ? 0 : touched.length;
      objects.moment++;
      const detail = see(result, site);
      for (let i = 0; i < count; i++) details[i] = isObject(touched[i]) ? see(touched[i], site) : 0;
      let at = put(open(this, site, 1 + count), result, detail);
      for (let i = 0; i < count; i++) at = put(at, details[i] ? touched[i] : undefined, details[i]);
      batch.end = at;
      if (count > 0 && touched[0] === tests.context) tests.check();
      return result;
    }

    /** @type {<T>(site: number, result: T, receiver?: unknown) => T} Reports a call that changes its receiver. */
    m(site, result, receiver) {
      lastExit = -1;
      identify(receiver, true);
      return this.c(site, result, receiver);
    }

    /** @type {<T>(value?: T) => T | undefined} Comes just before the call pauses. */
    z(value) {
      if (this.isRunning) leave(this);
      return value;
    }

    /** @type {(object: unknown, key: unknown) => unknown} */
    k(object, key) {
      return classes.peek(object, key);
    }

    /** @type {(realm: unknown, ...args: unknown[]) => unknown[]} Takes the arguments that declare a test. */
    T(realm, ...args) {
      return tests.declare(realm, args, false);
    }

    /** @type {Frame['T']} The same for a group of tests. */
    G(realm, ...args) {
      return tests.declare(realm, args, true);
    }

    /** @type {<T>(handle: T) => T} Takes what such a declaration returned. */
    D(handle) {
      tests.declared(handle);
      return handle;
    }
  }

  platform.onUncaught((error) => note(UNCAUGHT, error));
  platform.onExit(() => {
    exiting = true;
    tests.collect();
    batch.flush();
  });
  return new Frame(0, undefined);
}
