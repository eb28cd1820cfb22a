// Runs in a Node debuggee, after kit.js. It finds what keeps a thread alive, and its suspended async functions.
/* exported watchWaiting, heapBytes, promisePrototype, timerPrototype, workerPrototype, listHandles, searchAwaits */
/* global builtin, guarded, callSites, framesOf, inLibrary, openTap, tapOf */

/**
 * @typedef {object} Watch
 * @property {(owner: any) => Frame[] | undefined} originOf Where a timer, a server or the like was made.
 * @property {() => Await[]} awaits
 *
 * @typedef {Frame & {count?: number, depth?: number}} Await Its depth is the number of functions that wait for it.
 * @typedef {{type: string, detail?: string, owner: any, callbacks: unknown[], thread?: number}} Handle
 */

/**
 * Notes from now on where each handle is made, and which awaits have not ended. It tells of those at the thread's exit.
 * @param {string} session
 * @param {string} key
 * @param {number} maxAwaits
 */
function watchWaiting(session, key, maxAwaits) {
  const [HANDLE_DEPTH, PROMISE_DEPTH, KEPT_FRAMES] = [40, 4, 12];
  const hooks = builtin('node:async_hooks');
  /** @type {WeakMap<object, Frame[]>} */
  const origins = new WeakMap();
  /** @type {Map<object, {frame: Frame, awaited: object}>} Holding the promise keeps a function that nothing can wake from being collected. */
  const suspended = new Map();

  /**
   * What a library makes in a later task, as listen does after a look-up, is put down to the line that led to that task.
   * @param {object} resource
   * @param {Frame[]} frames
   */
  function noteOrigin(resource, frames) {
    const own = frames.filter((frame) => !inLibrary(frame)).slice(0, KEPT_FRAMES);
    const inherited = own.length > 0 ? own : (origins.get(hooks.executionAsyncResource()) ?? []).filter((frame) => !inLibrary(frame));
    origins.set(resource, frames.length > 0 && inLibrary(frames[0]) ? [frames[0], ...inherited] : inherited);
  }

  /** @type {(id: number, type: string, trigger: number, resource: object) => void} */
  const init = guarded((_id, type, _trigger, resource) => {
    if (type !== 'PROMISE') noteOrigin(resource, framesOf(callSites(HANDLE_DEPTH, init)));
  });
  /** @type {(promise: object, parent?: object) => void} */
  const promised = guarded((promise, parent) => {
    const sites = callSites(PROMISE_DEPTH, promised);
    noteOrigin(promise, framesOf(sites));
    // An await makes a promise without a built-in's frame. Node's dispatcher may lie above it.
    const maker = sites.find((site) => !site.getFileName()?.startsWith('node:internal/promise_hooks'));
    const [frame] = parent && maker ? framesOf([maker]) : [];
    if (!parent || !frame || inLibrary(frame)) return;
    // To await what is no native promise, V8 first makes one for it in the same way.
    suspended.delete(parent);
    if (suspended.size < maxAwaits) suspended.set(promise, { frame, awaited: parent });
  });

  /** @type {Watch} */
  const watch = {
    originOf(owner) {
      const parts = [Reflect.getOwnPropertyDescriptor(owner, '_handle')?.value, hidden(owner, 'kHandle'), hidden(owner, 'state symbol')?.handle, owner];
      return parts.map((part) => origins.get(part)).find(Boolean);
    },
    awaits() {
      /** @type {Map<string, Frame & {count: number}>} */
      const places = new Map();
      for (const { frame } of suspended.values()) {
        const place = `${frame.url}:${frame.line}:${frame.column}`;
        places.set(place, { ...frame, count: (places.get(place)?.count ?? 0) + 1 });
      }
      return [...places.values()];
    },
  };
  const resources = hooks.createHook({ init }).enable();
  const stopPromises = builtin('node:v8').promiseHooks.createHook({ init: promised, before: (/** @type {object} */ promise) => suspended.delete(promise) });
  const exiting = guarded(() => tell(watch.awaits()));
  const tell = openTap(session, key, watch, () => {
    resources.disable();
    stopPromises();
    process.off('exit', exiting);
  });
  process.on('exit', exiting);
}

/** @returns {number} */
function heapBytes() {
  return builtin('node:v8').getHeapStatistics().used_heap_size;
}

/** The global Promise may be a library's. */
function promisePrototype() {
  return Object.getPrototypeOf((async () => {})());
}

/** @returns {object | undefined} Nothing if no timer keeps the thread alive. */
function timerPrototype() {
  if (!process.getActiveResourcesInfo().includes('Timeout')) return undefined;
  const timers = builtin('node:timers');
  const timer = timers.setTimeout(() => {});
  timers.clearTimeout(timer);
  return Object.getPrototypeOf(timer);
}

function workerPrototype() {
  return builtin('node:worker_threads').Worker.prototype;
}

/**
 * @param {any} object
 * @param {string} description
 * @returns {any} What Node keeps under its symbol of that name.
 */
function hidden(object, description) {
  const symbol = Object.getOwnPropertySymbols(object).find((one) => one.description === description);
  return symbol && object[symbol];
}

/**
 * @param {any} socket
 * @returns {string | undefined} Nothing for one that is open, but lets the thread end.
 */
function describeSocket(socket) {
  if (socket.connecting) return `connecting to ${socket._host ?? 'a server'}`;
  if (!socket._handle?.reading && !socket.writableLength) return undefined;
  const stream = ['stdin', 'stdout', 'stderr'][socket.fd];
  if (stream) return stream;
  if (socket.server) return `accepted on ${socket.localPort ? `port ${socket.localPort}` : socket.server.address()}`;
  const sent = socket._httpMessage;
  const peer = socket.remotePort ? `to ${socket._host ?? socket.remoteAddress}:${socket.remotePort}` : 'a pipe';
  return sent?.method ? `${peer}, for ${sent.method} ${sent.path.split('?')[0]}` : peer;
}

/**
 * @param {any} owner One of the objects that process._getActiveHandles lists.
 * @returns {[type: string, detail: string | undefined, ...events: string[]] | undefined}
 */
function describeHandle(owner) {
  const net = builtin('node:net');
  if (owner instanceof net.Server) {
    const address = owner.address();
    return ['server', `listening on ${address?.port ? `port ${address.port}` : address}`, 'request', 'connection', 'secureConnection', 'upgrade'];
  }
  if (owner instanceof net.Socket) {
    const detail = describeSocket(owner);
    return detail ? ['socket', detail, 'data', 'readable', 'end', 'close', 'error'] : undefined;
  }
  if (owner.spawnargs) return ['child_process', `pid ${owner.pid}: ${owner.spawnargs.join(' ')}`, 'message', 'exit', 'close', 'error'];
  if (/^udp/.test(owner.type)) return hidden(owner, 'state symbol')?.receiving ? ['socket', `UDP on port ${owner.address().port}`, 'message'] : undefined;
  switch (owner.constructor?.name) {
    case 'FSWatcher':
    case 'StatWatcher':
      return ['watcher', undefined, 'change'];
    case 'MessagePort':
      return ['message_port', undefined];
    case 'Pipe':
      // Any other bare pipe is the channel to a child, which is listed.
      return owner.fd === Reflect.get(process.channel ?? {}, 'fd') ? ['socket', 'channel to the parent process'] : undefined;
    default:
      return ['other', owner.constructor?.name];
  }
}

/**
 * @param {any[]} timers All that are on the heap.
 * @param {any[]} workers
 * @returns {Handle[]}
 */
function findHandles(timers, workers) {
  const host = /** @type {any} */ (process);
  /** @type {(owner: any, events: string[]) => unknown[]} */
  const listenersOf = (owner, events) => events.flatMap((event) => owner._events?.[event] ?? []).map((one) => one.listener ?? one);
  /** @type {Handle[]} */
  const handles = [];
  for (const owner of timers) {
    if (owner._destroyed !== false || !owner.hasRef()) continue;
    const [type, lead] = owner._repeat ? ['interval', 'every'] : ['timer', 'after'];
    handles.push({ type, detail: `${lead} ${owner._idleTimeout} ms`, owner, callbacks: [owner._onTimeout] });
  }
  for (const owner of workers) {
    if (hidden(owner, 'kHandle')?.hasRef()) handles.push({ type: 'worker', detail: `thread ${owner.threadId}`, thread: owner.threadId, owner, callbacks: listenersOf(owner, ['message', 'exit', 'error']) });
  }
  /** @type {any[]} */
  const active = host._getActiveHandles();
  const parts = new Set([...active.flatMap((owner) => (owner.spawnargs && owner.stdio) || []), ...workers.map((worker) => hidden(worker, 'kPublicPort'))]);
  for (const owner of active.filter((one) => !parts.has(one))) {
    guarded(() => {
      const [type, detail, ...events] = describeHandle(owner) ?? [];
      if (type) handles.push({ type, detail, owner, callbacks: listenersOf(owner, events) });
    })();
  }
  for (const owner of host._getActiveRequests()) {
    const detail = owner.constructor?.name;
    // The others belong to a socket.
    if (/^(?:FS|Get|Query|FileHandle)/.test(detail)) handles.push({ type: detail.startsWith('F') ? 'file_operation' : 'dns_lookup', detail: owner.hostname, owner, callbacks: [] });
  }
  return handles;
}

/**
 * Folds the handles that are alike.
 * @param {string} session
 * @param {string} key Names a watch, which need not exist.
 * @param {{maxHandles: number, maxCallbacks: number}} limits
 * @param {any[]} [timers]
 * @param {any[]} [workers]
 * @returns {{report: string, callbacks: unknown[]}} The report's callbacks are indexes of those, or -1.
 */
function listHandles(session, key, { maxHandles, maxCallbacks }, timers = [], workers = []) {
  /** @type {Watch | undefined} */
  const watch = tapOf(session, key);
  /** @type {unknown[]} */
  const callbacks = [];
  /** @type {Map<string, number>} */
  const withText = new Map();
  /** @type {(callback: unknown) => number} */
  const indexOf = (callback) => {
    // The many closures of one function must not crowd out the other functions.
    const MAX_WITH_ONE_TEXT = 10;
    if (callbacks.includes(callback)) return callbacks.indexOf(callback);
    const text = Function.prototype.toString.call(callback);
    const alike = withText.get(text) ?? 0;
    withText.set(text, alike + 1);
    return alike < MAX_WITH_ONE_TEXT && callbacks.length < maxCallbacks ? callbacks.push(callback) - 1 : -1;
  };
  /** @type {Map<string, {count: number}>} */
  const groups = new Map();
  let omitted = 0;
  for (const { owner, callbacks: own, ...handle } of findHandles(timers, workers)) {
    const origin = watch?.originOf(owner) ?? [];
    const listed = { ...handle, origin, callbacks: origin.every(inLibrary) ? own.filter((one) => typeof one === 'function').map(indexOf) : [] };
    const likeness = JSON.stringify(listed);
    if (groups.size < maxHandles || groups.has(likeness)) groups.set(likeness, { ...listed, count: (groups.get(likeness)?.count ?? 0) + 1 });
    else omitted++;
  }
  const { threadId } = builtin('node:worker_threads');
  return { report: JSON.stringify({ thread: threadId, handles: [...groups.values()], omitted, awaits: watch?.awaits() ?? [] }), callbacks };
}

/**
 * Finds the functions that await promises which were made while nobody watched. V8 tells that only in the
 * stack of a microtask, which goes on along the reactions of the promise that the microtask will settle.
 * So each promise is passed off as the result of a then of ours. That never runs, and the promise is not touched.
 * V8 gives up at a promise that has several reactions.
 * @param {object[]} promises
 * @param {number} maxPromises
 * @returns {{report?: string}} It has the report once the thread's microtasks have run.
 */
function searchAwaits(promises, maxPromises) {
  const DEPTH = 30;
  const settled = (async () => {})();
  const { then } = promisePrototype();
  const ignore = () => {};
  /** @type {Map<string, Await>} */
  const places = new Map();
  const look = () => {
    const chain = framesOf(callSites(DEPTH, look));
    chain.forEach((frame, at) => {
      const [place, depth] = [`${frame.url}:${frame.line}:${frame.column}`, chain.length - at];
      if (!inLibrary(frame) && depth > (places.get(place)?.depth ?? 0)) places.set(place, { ...frame, depth });
    });
    return { then: ignore };
  };
  for (const promise of promises.slice(0, maxPromises)) {
    const looked = then.call(settled, look);
    /** @param {(resolve: unknown, reject: unknown) => void} executor */
    const species = function (executor) {
      executor(ignore, ignore);
      return promise;
    };
    Reflect.defineProperty(looked, 'constructor', { value: { [Symbol.species]: species } });
    then.call(looked, ignore);
  }
  /** @type {{report?: string}} */
  const result = {};
  then.call(settled, () => void (result.report = JSON.stringify({ awaits: [...places.values()], unsearched: Math.max(promises.length - maxPromises, 0) })));
  return result;
}
