/* exported createInspector */
/// <reference path="../../../logpoints/helper/reports.js" />
/// <reference path="../../../logpoints/helper/captures.js" />
/// <reference path="../../../logpoints/helper/previews.js" />
/// <reference path="../../../logpoints/helper/shapes.js" />
/// <reference path="../../../logpoints/helper/install.js" />

/**
 * What Go asks for; `request` in call.go is the same type.
 * @typedef {object} Question
 * @property {"describe" | "thrown" | "settle" | "get" | "list" | "assign" | "owns" | "names" | "steps"} op
 * @property {boolean} [paused] New handles end with this pause.
 * @property {number} [handle] The subject, unless that is the call's argument.
 * @property {boolean} [boxed] The subject is the only element of an array.
 * @property {boolean} [retry] The last attempt was stopped by its timeout.
 * @property {boolean} [whole] The value stands alone, so strings may be longer.
 * @property {boolean} [byValue]
 * @property {string} [name]
 * @property {number} [start]
 * @property {number} [count]
 * @property {string} [filter]
 * @property {boolean} [inherited]
 * @property {boolean} [getters]
 * @property {boolean} [scope]
 */

/**
 * What a handle stands for: a value; with `get`, a getter of that value; with `map`, an entry of that Map.
 * @typedef {{value: any, get?: Function, map?: object}} Slot
 */

/**
 * Answers a debugger's questions about values, as JSON text of bounded size.
 * Objects stay in the debuggee, under handles.
 * @param {Kit} kit
 */
function createInspector({ shapes, hidden, contents, previews, captures }) {
  const { uncurry, bare, hasOwn, field, climb, shapeOf, eachEntry, descriptorOf, sizeOf, contentOf } = shapes;
  const { quote, truncate, member, describe, preview, typeOf, thrownText, errorDetails, hasKey } = previews;
  const { unwrap } = contents;
  const { ownKeys, defineProperty, set: setProperty } = Reflect;
  const { parse } = JSON;
  const { Object: Box, TypeError: Refusal } = globalThis;
  const mapSet = uncurry(globalThis.Map.prototype.set);
  const indexOf = uncurry(String.prototype.indexOf);
  const slice = uncurry(String.prototype.slice);
  const includes = uncurry(String.prototype.includes);
  const functionText = uncurry(Function.prototype.toString);
  const { next: stepOn, throw: throwIn } = Object.getPrototypeOf(function* () {}).prototype;

  // The newest handles that are kept, of one pause and of all the time between pauses.
  const PAUSE_HANDLES = 200000;
  const RUNNING_HANDLES = 10000;
  // Past these, an object's keys, or its strings, are too costly to fetch all at once.
  const MANY_MEMBERS = 10000;
  const LONG_STRING = 1000000;
  const MAX_NAMES = 3000;
  const MAX_ENTRIES = 1000;
  const NAME_CHARS = 200;
  const STACK_CHARS = 8000;
  /** @type {Bounds} */
  const MEMBER = { chars: 1000, stringChars: 1000, depth: 0, width: 0 };
  /** @type {Bounds} */
  const WHOLE = { chars: 10000, stringChars: 10000, depth: 30, width: 5000 };

  /** @type {(limit: number) => {limit: number, slots: Record<string, Slot>, order: number[], added: number}} */
  const createStore = (limit) => ({ limit, slots: bare({}), order: bare([]), added: 0 });
  const running = createStore(RUNNING_HANDLES);
  let paused = createStore(PAUSE_HANDLES);
  let lastHandle = 0;
  /** @type {Record<string, object | undefined>} What evaluations have declared in each frame of this pause. */
  let declared = bare({});
  const NOTHING_DECLARED = bare({});

  /** @type {(slot: Slot, inPause: boolean | undefined, handle?: number) => number} */
  function keep(slot, inPause, handle = ++lastHandle) {
    const store = inPause ? paused : running;
    const place = store.added++ % store.limit;
    if (store.added > store.limit) delete store.slots[store.order[place]];
    store.order[place] = handle;
    store.slots[handle] = bare(slot);
    return handle;
  }

  /** @type {(handle: number) => Slot | undefined} */
  const slotOf = (handle) => paused.slots[handle] ?? running.slots[handle];
  /** @type {(value: unknown) => boolean} */
  const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";
  /** @type {(key: PropertyKey) => string} */
  const label = (key) => describe(key, NAME_CHARS);
  /** @type {(key: any) => boolean} */
  const isIndex = (key) => typeof key === "string" && `${+key >>> 0}` === key;
  /** @type {(kind: string) => boolean} */
  const isList = (kind) => kind === "array" || kind === "typedarray";
  /** @type {(kind: string) => boolean} */
  const hasElements = (kind) => isList(kind) || kind === "map" || kind === "set";

  /**
   * The fields of a `Value`, without braces.
   * @type {(value: any, question: Question) => string}
   */
  function fields(value, { paused: inPause, whole, byValue }) {
    const type = typeOf(value);
    const bounds = whole ? WHOLE : MEMBER;
    let text = `"type":"${type}","preview":${quote(preview(value))}`;
    if (isObject(value)) {
      text += `,"description":${quote(describe(value, whole ? bounds.chars : NAME_CHARS))},"handle":${keep({ value }, inPause)}`;
      if (hasElements(type)) text += `,"elements":${sizeOf(unwrap(value), type)}`;
    }
    if (value === undefined || (isObject(value) && !byValue)) return text;
    const { json, cut } = captures.capture(value, bounds);
    return `${text},"json":${json}${cut ? ',"cut":true' : ""}`;
  }

  /**
   * Newer engines give an error's stack a getter of their own, which is safe to run.
   * @type {(object: object, key: PropertyKey) => PropertyDescriptor | undefined}
   */
  function lookUp(object, key) {
    const descriptor = descriptorOf(object, key);
    if (key !== "stack" || !descriptor || hasOwn(descriptor, "value") || !descriptor.get) return descriptor;
    if (!includes(functionText(descriptor.get), "[native code]") || field(descriptor.get, "name") !== "") return descriptor;
    return { value: uncurry(descriptor.get)(object), writable: true, enumerable: descriptor.enumerable };
  }

  const UNAVAILABLE = ',"type":"undefined","preview":"<unavailable>","uninitialized":true';

  /** @type {(holder: object, key: PropertyKey, receiver: object, question: Question) => string} */
  function property(holder, key, receiver, question) {
    const name = `"name":${quote(label(key))}`;
    let descriptor;
    try {
      descriptor = lookUp(holder, key);
    } catch {
      return name + UNAVAILABLE;
    }
    // A backend whose scopes do not throw for such a variable gives it a getter.
    if (question.scope && descriptor !== undefined && !hasOwn(descriptor, "value")) return name + UNAVAILABLE;
    if (descriptor === undefined) return `${name},"type":"undefined","preview":"<empty>","writable":true`;
    const common = `${name},"enumerable":${descriptor.enumerable},"writable":`;
    if (hasOwn(descriptor, "value")) return `${common}${descriptor.writable},${fields(descriptor.value, question)}`;
    const handle = keep({ value: receiver, get: descriptor.get ?? (() => undefined) }, question.paused);
    return `${common}${descriptor.set !== undefined},"accessor":true,"type":"missing","preview":"(no value)","handle":${handle}`;
  }

  /**
   * A Map's entry goes by its key, unless that is an object, which must be expandable too.
   * @type {(collection: object, kind: string, index: number, key: unknown, value: unknown, question: Question) => string}
   */
  function entry(collection, kind, index, key, value, question) {
    if (kind === "set") return `"name":"${index}","enumerable":true,${fields(value, question)}`;
    if (!isObject(key)) return `"name":${quote(preview(key))},"enumerable":true,"writable":true,${fields(value, question)}`;
    const handle = keep({ value: bare({ key, value }), map: collection }, question.paused);
    return `"name":"[${index}]","enumerable":true,"type":"object","preview":${quote(`{${member(key)} => ${member(value)}}`)},"handle":${handle}`;
  }

  /**
   * Visits the keys that are not elements, each with the object that holds it, until `visit` returns true.
   * @type {(object: object, question: Question, visit: (holder: object, key: PropertyKey) => boolean | void) => void}
   */
  function eachNamed(object, { inherited, getters }, visit) {
    /** @type {Record<PropertyKey, boolean> | undefined} */
    const seen = inherited || getters ? bare({}) : undefined;
    climb(object, (holder) => {
      const { kind } = shapeOf(holder);
      const content = kind === "boxed" ? contentOf(holder, kind) : undefined;
      const elements = typeof content === "string" ? content.length : isList(kind) ? (sizeOf(holder, kind) ?? 0) : 0;
      const keys = elements <= MANY_MEMBERS ? ownKeys(holder) : hasOwn(holder, "length") ? ["length"] : [];
      for (let i = 0; i < keys.length; i++) {
        const key = keys[i];
        if ((elements > 0 && isIndex(key)) || seen?.[key]) continue;
        if (seen) seen[key] = true;
        const wanted = holder === object || inherited || (key !== "__proto__" && key !== "caller" && key !== "arguments" && descriptorOf(holder, key)?.get);
        if (wanted && visit(holder, key)) return true;
      }
      return seen ? undefined : true;
    });
  }

  /**
   * Whether the engine may know members that JavaScript cannot see: private ones, or a promise's state.
   * @type {(object: object, kind: string) => boolean}
   */
  function hasHidden(object, kind) {
    if (kind === "proxy" || kind === "promise" || kind === "arraybuffer" || kind === "generator" || kind === "iterator" || includes(kind, "weak")) return true;
    if (typeof object === "function") return includes(functionText(object), "#") || includes(functionText(object), "[native code]");
    const declares = (/** @type {unknown} */ type) => (typeof type === "function" && includes(functionText(type), "#")) || undefined;
    return climb(object, (link) => declares(field(link, "constructor"))) === true;
  }

  /**
   * What a listing shows before the properties: the content of a runtime's class or of a framework's value.
   * Private fields and the engine's slots come after them, from the engine.
   * @type {(object: object, shape: Shape) => Content | undefined}
   */
  function leadingContent(object, shape) {
    try {
      return typeof object === "function" ? contents.faceOf(object) : shape.kind === "object" ? contents.publicOf(object, MAX_ENTRIES) : undefined;
    } catch {
      return undefined;
    }
  }

  /** @type {(given: object, question: Question) => string} */
  function list(given, question) {
    const { start = 0, count = 0, filter, scope } = question;
    const object = unwrap(given);
    const shape = shapeOf(object);
    const { kind } = shape;
    const size = hasElements(kind) ? (sizeOf(object, kind) ?? 0) : 0;
    let items = "";
    let total = 0;
    /** @type {(item: string) => void} */
    const add = (item) => void (items += `${items && ","}{${item}}`);
    const counts = () => total++ >= start && total <= start + count;

    if (filter !== "named" && isList(kind)) {
      for (let i = start; i < size && i < start + count; i++) add(`"indexed":true,${property(object, i, given, question)}`);
      total = size;
    } else if (filter !== "named" && size > 0) {
      if (start < size) {
        eachEntry(object, kind, (key, value) => {
          if (counts()) add(`"indexed":true,${entry(object, kind, total - 1, key, value, question)}`);
          return total < start + count;
        });
      }
      total = size;
    }
    if (filter === "indexed") return `{"items":[${items}],"total":${total}}`;

    const elementsListed = total;
    const leading = scope ? undefined : leadingContent(object, shape);
    for (let i = 0; leading && i < leading.keys.length; i++) {
      // An entry of a Headers is no property, and so has no path.
      const role = climb(object, (link) => hasOwn(link, leading.keys[i]) || undefined) ? '"enumerable":true' : '"enumerable":true,"entry":true';
      if (counts()) add(`"name":${quote(label(leading.keys[i]))},${role},${fields(leading.values[i], question)}`);
    }
    if (leading?.note && counts()) add(`"name":"[[Note]]","internal":true,"type":"missing","preview":${quote(leading.note)}`);
    eachNamed(object, question, (holder, key) => {
      if (!(typeof key === "string" && hasKey(leading, key)) && counts()) add(property(holder, key, given, question));
    });
    if (kind === "boxed" && counts()) add(`"name":"[[PrimitiveValue]]","internal":true,${fields(contentOf(object, kind), question)}`);

    const longList = isList(kind) && size > MANY_MEMBERS;
    let hasMore = !scope && object === given && (longList || hasHidden(object, kind));
    // The engine sends all it knows at once, with every string whole.
    if (hasMore && (total - elementsListed > MANY_MEMBERS || (!longList && size > MANY_MEMBERS) || holdsLongString(object))) {
      hasMore = false;
      if (counts()) add('"name":"[[Hidden]]","internal":true,"type":"missing","preview":"(not read: the object is too large)"');
    }
    return `{"items":[${items}],"total":${total},"hidden":${hasMore},"longList":${longList}}`;
  }

  /** @type {(object: object) => boolean} */
  function holdsLongString(object) {
    let found = false;
    eachNamed(object, bare({ op: "list" }), (holder, key) => {
      const value = field(holder, key);
      return (found = typeof value === "string" && value.length > LONG_STRING);
    });
    return found;
  }

  /**
   * Writes to the member that `list` called `name`, and returns what it then holds.
   * @type {(slot: Slot, name: string, value: unknown) => unknown}
   */
  function assign({ value: object, map }, name, value) {
    const { kind } = shapeOf(object);
    if (kind === "proxy" && hasElements(typeOf(object)) && !isList(typeOf(object))) throw new Refusal("an entry behind a proxy cannot be replaced: evaluate set() or add()");
    if (kind === "object" && hasKey(contents.publicOf(object, MAX_ENTRIES), name) && !climb(object, (link) => hasOwn(link, name) || undefined)) {
      throw new Refusal(`${name} is an entry, not a property: evaluate the method that sets it`);
    }
    if (map && name !== "value") throw new Refusal("the key of a Map's entry cannot be changed");
    if (map) mapSet(map, object.key, value);
    if (kind === "set" && isIndex(name)) throw new Refusal("a Set's member cannot be replaced: evaluate delete() and add()");
    let isEntry = false;
    if (kind === "map" && !hasOwn(object, name)) {
      eachEntry(object, kind, (key) => {
        isEntry = !isObject(key) && preview(key) === name;
        if (isEntry) mapSet(object, key, value);
        return !isEntry;
      });
      if (isEntry) return value;
    }
    /** @type {PropertyKey} */
    let key = name;
    if (!isIndex(name) && (kind === "proxy" || !hasOwn(object, name))) {
      eachNamed(object, bare({ op: "assign" }), (_, own) => {
        if (label(own) === name) key = own;
        return key !== name;
      });
    }
    if (!setProperty(object, key, value)) throw new Refusal(`${name} is read-only`);
    return kind === "typedarray" && isIndex(key) ? object[key] : value;
  }

  /** @type {(value: unknown) => string} */
  function names(value) {
    let found = "";
    let count = 0;
    if (value !== undefined && value !== null) {
      eachNamed(Box(unwrap(value)), bare({ op: "names", inherited: true }), (_, key) => {
        if (typeof key === "string" && key.length <= NAME_CHARS) found += `${count++ ? "," : ""}${quote(key)}`;
        return count >= MAX_NAMES;
      });
    }
    return `{"names":[${found}]}`;
  }

  /** @type {(write: () => string) => string} Adds a ticket to an answer that lacks what only the engine can see. */
  function ticketed(write) {
    const { text, ticket } = hidden.attempt(write);
    return ticket === 0 ? text : `{"ticket":${ticket},${slice(text, 1)}`;
  }

  /** @type {(value: unknown, question: Question) => string} */
  const resultAnswer = (value, question) => `{"value":{${fields(value, question)}}}`;
  /** @type {(value: unknown, question: Question) => string} */
  const gave = (value, question) => ticketed(() => resultAnswer(value, question));
  /** @type {(thrown: unknown, question: Question) => string} */
  const threw = (thrown, question) => ticketed(() => thrownAnswer(thrown, question));

  /** @type {(thrown: any, question: Question) => string} */
  function thrownAnswer(thrown, question) {
    let stack;
    try {
      stack = isObject(thrown) ? climb(thrown, (link) => lookUp(link, "stack"))?.value : "";
    } catch {
      // The program's Error.prepareStackTrace threw.
    }
    // A long message must not crowd out the frames, which follow it.
    const message = isObject(thrown) ? climb(thrown, (link) => field(link, "message")) : "";
    const text = typeof stack === "string" ? shorten(stack, typeof message === "string" ? message : "") : "";
    return `{"value":{${fields(thrown, question)}},"threw":true,"message":${quote(thrownText(thrown, MEMBER.chars))},"details":${quote(errorDetails(thrown))},"stack":${quote(text)}}`;
  }

  /** @type {(stack: string, message: string) => string} */
  function shorten(stack, message) {
    const frames = message.length > MEMBER.chars ? indexOf(stack, "\n    at ", message.length) : -1;
    return frames < 0 ? truncate(stack, STACK_CHARS) : truncate(slice(stack, 0, frames), MEMBER.chars) + truncate(slice(stack, frames), STACK_CHARS);
  }

  /**
   * A library's promise counts too. Other objects with a `then`, such as queries, would start work if awaited.
   * @type {(value: unknown) => boolean}
   */
  const isPromise = (value) => typeOf(value) === "promise" || (typeOf(value) === "object" && slice(describe(value, NAME_CHARS), -"Promise".length) === "Promise");

  /**
   * Awaits in the call that made the promise: Node ends a process over a rejection that has no handler.
   * @type {(promise: unknown, question: Question) => Promise<string>}
   */
  async function settle(promise, question) {
    try {
      return gave(await promise, question);
    } catch (error) {
      return threw(error, question);
    }
  }

  /** @type {(awaited: any) => {value: unknown, rejected: boolean} | string} What `await` would give, or why that is not known. */
  function outcomeOf(awaited) {
    if (!isObject(awaited)) return { value: awaited, rejected: false };
    const unread = "await needs the promise's state, which could not be read";
    if (shapes.isProxy(awaited)) {
      const target = hidden.slotsOf(awaited)?.["[[Target]]"];
      return !target ? unread : climb(target, (link) => descriptorOf(link, "then")) ? outcomeOf(target) : { value: awaited, rejected: false };
    }
    const then = climb(awaited, (link) => (hasOwn(link, "then") ? (field(link, "then") ?? null) : undefined));
    if (then === undefined) return { value: awaited, rejected: false };
    if (typeof then !== "function" || typeOf(awaited) !== "promise" || !includes(functionText(then), "[native code]")) {
      return "await cannot run a library's promise or another thenable during a pause: resume first";
    }
    // Node would end the process over a rejection that has no handler.
    uncurry(then)(awaited, undefined, () => {});
    const slots = hidden.slotsOf(awaited);
    if (slots === undefined) return unread;
    if (slots["[[Oversized]]"]) return "the promise's result is a string too large to await during a pause: resume first";
    if (slots["[[PromiseState]]"] !== "pending") return { value: slots["[[PromiseResult]]"], rejected: slots["[[PromiseState]]"] === "rejected" };
    return "the promise is still pending, and none settles during a pause. The code before that await has run, and the rest will not: resume, and evaluate it then";
  }

  /** @type {(steps: Generator, question: Question) => string} Runs a script that yields where it would await. Each new description goes on from where the last one stopped. */
  function runSteps(steps, question) {
    /** @type {{done?: boolean, value: unknown, threw?: boolean}} */
    let step = bare({ value: undefined });
    return ticketed(() => {
      while (!step.done) {
        const outcome = outcomeOf(step.value);
        if (typeof outcome === "string") return thrownAnswer(outcome, question);
        try {
          step = bare(uncurry(outcome.rejected ? throwIn : stepOn)(steps, outcome.value));
        } catch (error) {
          step = { done: true, value: error, threw: true };
        }
      }
      return step.threw ? thrownAnswer(step.value, question) : resultAnswer(step.value, question);
    });
  }

  /** @type {(question: Question, slot: Slot, argument: unknown) => string | Promise<string>} */
  function answer(question, slot, argument) {
    const value = question.boxed ? slot.value[0] : slot.value;
    switch (question.op) {
      case "settle":
        return isPromise(value) ? settle(value, question) : gave(value, question);
      case "steps":
        return runSteps(value, question);
      case "describe":
        return gave(value, question);
      case "thrown":
        return threw(value, question);
      case "get":
        return gave(slot.get ? uncurry(slot.get)(value) : value, question);
      case "list":
        return isObject(value) ? ticketed(() => list(value, question)) : "{}";
      case "assign":
        return gave(assign(slot, question.name ?? "", argument), question);
      case "owns":
        return gave(!shapes.isProxy(value) && hasOwn(value, question.name), question);
      case "names":
        return names(value);
    }
  }

  return {
    /** @type {(questionText: string, argument?: unknown) => string | Promise<string>} */
    ask(questionText, argument) {
      /** @type {Question} */
      const question = bare(parse(questionText));
      if (question.retry) shapes.distrustLastRead();
      const slot = question.handle ? slotOf(question.handle) : bare({ value: argument });
      if (slot === undefined) return '{"stale":true}';
      const wasWary = shapes.beWary(true);
      try {
        return answer(question, slot, argument);
      } catch (error) {
        return threw(error, question);
      } finally {
        shapes.beWary(wasWary);
      }
    },
    /** @type {(handle: number, inPause: boolean, value: unknown) => void} Keeps a value under a handle that Go chose. */
    hold: (handle, inPause, value) => void keep({ value }, inPause, handle),
    /** @type {(handle: number) => unknown} */
    at: (handle) => slotOf(handle)?.value,
    /** @type {(frame: string, name: string, get: () => unknown, set: (value: unknown) => void) => void} */
    declare: (frame, name, get, set) => void defineProperty((declared[frame] ??= bare({})), name, bare({ get, set, configurable: true })),
    /** @type {(frame: string) => object} */
    declaredIn: (frame) => declared[frame] ?? NOTHING_DECLARED,
    release() {
      paused = createStore(PAUSE_HANDLES);
      declared = bare({});
    },
  };
}
