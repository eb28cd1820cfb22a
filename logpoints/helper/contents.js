/* exported createContents */

/**
 * What an object holds beyond its enumerable own properties, or in their place.
 * @typedef {object} Content
 * @property {string} name Stands before the members.
 * @property {"members" | "nested" | "wrapper"} form With "nested" a preview opens the members too. A "wrapper" has at most one, and reads `Name(value)`.
 * @property {"before" | "after" | "none"} own Where the object's own properties go.
 * @property {string[]} keys
 * @property {any[]} values
 * @property {string} note What is missing or doubtful.
 * @property {(key: string, value: unknown) => Content} add
 */

/** @typedef {{object: object, key: string, suffix: string}} Store A data property, and what follows the name of its owner in code that reads it. */

/**
 * What one framework knows about its own values. Each file in `frameworks` makes one, and runs none of the framework's code.
 * @typedef {object} Framework
 * @property {(value: object) => Content | undefined} [contentOf] Is given every object and function but a proxy, and so must be quick to say no.
 * @property {(value: object) => Store | undefined} [storeOf] Where a reactive value keeps what it holds.
 * @property {(target: object, handler: object) => object | null | undefined} [behindProxy] An ordinary object that reads as the proxy does;
 *   null if the proxy is the framework's, but cannot be read yet.
 */

/**
 * @typedef {object} FrameworkKit
 * @property {ReturnType<typeof createShapes>} shapes
 * @property {ReturnType<typeof createHidden>["slotsOf"]} slotsOf
 * @property {(name: string, form: Content["form"]) => Content} content
 * @property {(name: string, value: unknown, state?: "current" | "stale" | "unset") => Content} cell A reactive value.
 */

/**
 * Decides what there is to show of an object. Previews, JSON and listings all write out what it finds.
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createHidden>} hidden
 * @param {ReturnType<typeof createPlatform>} platform
 * @param {((kit: FrameworkKit) => Framework)[]} frameworkMakers
 */
function createContents(shapes, { slotsOf }, platform, frameworkMakers) {
  const { uncurry, bare, hasOwn, isProxy, field, climb, keysOf, descriptorOf } = shapes;
  const { getPrototypeOf, getOwnPropertyNames } = Object;
  const { ownKeys } = Reflect;
  const { isArray } = Array;
  const stringOf = String;
  const functionText = uncurry(Function.prototype.toString);
  const includes = uncurry(String.prototype.includes);
  const indexOf = uncurry(String.prototype.indexOf);
  const deref = uncurry(globalThis.WeakRef?.prototype.deref);
  const weakGet = uncurry(WeakMap.prototype.get);
  const weakSet = uncurry(WeakMap.prototype.set);
  const objectPrototype = Object.prototype;
  const MAX_ENTRIES = 100;
  const MAX_PROXY_LAYERS = 8;
  // The engine sends all of an object at once, with every string whole.
  const MANY_KEYS = 1000;
  const LONG_STRING = 1000000;
  const ERROR_PARTS = ["cause", "errors", "error", "suppressed"];
  const UNREAD = "not read: evaluate it at a breakpoint";

  /** @type {WeakMap<object, {text: string, json: string}>} */
  const placeholders = new WeakMap();
  /** @type {(text: string, json: string) => object} Stands among values for one that is not at hand. */
  function placeholder(text, json) {
    const token = bare({});
    weakSet(placeholders, token, { text, json });
    return token;
  }
  const GETTER = placeholder("(...)", '{"$accessor":true}');

  /**
   * @this {Content}
   * @param {string} key
   * @param {unknown} value
   */
  function add(key, value) {
    this.values[this.keys.length] = value;
    this.keys[this.keys.length] = key;
    return this;
  }

  /** @type {(name: string, form: Content["form"], own?: Content["own"], note?: string) => Content} */
  const content = (name, form, own = "none", note = "") => ({ name, form, own, keys: bare([]), values: bare([]), note, add });

  /** @type {FrameworkKit["cell"]} */
  function cell(name, value, state = "current") {
    if (state === "unset") return content(name, "wrapper", "none", "not computed yet");
    return content(name, "wrapper", "none", state === "stale" ? "may be out of date until it is next read" : "").add("value", value);
  }

  /** @type {Framework[]} */
  const frameworks = bare([]);
  for (let i = 0; i < frameworkMakers.length; i++) frameworks[i] = bare(frameworkMakers[i]({ shapes, slotsOf, content, cell }));

  /** @type {(proxy: object) => {target: object, handler: object, behind?: object} | string} The text says why not. */
  function openProxy(proxy) {
    try {
      isArray(proxy);
    } catch {
      return "revoked";
    }
    const slots = slotsOf(proxy);
    if (slots === undefined) return `target ${UNREAD}`;
    const { "[[Target]]": target, "[[Handler]]": handler } = slots;
    for (let i = 0; i < frameworks.length && !isProxy(handler); i++) {
      const behind = frameworks[i].behindProxy?.(target, handler);
      if (behind !== undefined) return behind === null ? `content ${UNREAD}` : { target, handler, behind };
    }
    return { target, handler, behind: undefined };
  }

  /** @type {(value: any) => any} What a framework's proxy stands for. Any other value stands for itself. */
  function unwrap(value) {
    for (let i = 0; i < MAX_PROXY_LAYERS && typeof value === "object" && value !== null && isProxy(value); i++) {
      const opened = openProxy(value);
      if (typeof opened === "string" || opened.behind === undefined) break;
      value = opened.behind;
    }
    return value;
  }

  /** @type {(proxy: object) => Content} */
  function proxyContent(proxy) {
    const opened = openProxy(proxy);
    if (typeof opened === "string") return content("Proxy", "wrapper", "none", opened);
    const { target, handler } = opened;
    const answersItself = isProxy(handler) || climb(handler, (link) => hasOwn(link, "get") || hasOwn(link, "ownKeys") || undefined);
    const looksEmpty = !isProxy(target) && shapes.shapeOf(target).kind === "object" && keysOf(target).total === 0;
    return content("Proxy", "wrapper", "none", answersItself && looksEmpty ? "its traps may give more" : "").add("target", target);
  }

  /** @type {(value: object) => Content | undefined} */
  function frameworkContent(value) {
    for (let i = 0; i < frameworks.length; i++) {
      const found = frameworks[i].contentOf?.(value);
      if (found) return found;
    }
    return undefined;
  }

  // The promises, and the classes, of which the engine once sent too much.
  const oversized = new WeakMap();

  /** @type {(object: object, kin: object) => Slots | string} The text says why not. */
  function readSlots(object, kin) {
    const { first, total } = keysOf(object);
    let isLarge = total > MANY_KEYS || weakGet(oversized, kin) === true;
    for (let i = 0; i < total && !isLarge; i++) {
      const value = field(object, first[i]);
      isLarge = typeof value === "string" && value.length > LONG_STRING;
    }
    if (isLarge) return "not read: the object is too large";
    const slots = slotsOf(object);
    if (slots?.["[[Oversized]]"]) weakSet(oversized, kin, true);
    return slots ?? UNREAD;
  }

  /** @type {(promise: object, name: string) => Content} */
  function promiseContent(promise, name) {
    const slots = readSlots(promise, promise);
    if (typeof slots === "string") return content(name, "nested", "none", `state ${slots}`);
    const state = slots["[[PromiseState]]"];
    // A library's class of the same name keeps its state in fields.
    if (state === undefined) return content(name, "members", "before");
    const found = content(name, "nested").add("state", state);
    return state === "pending" ? found : found.add(state === "rejected" ? "reason" : "value", slots["[[PromiseResult]]"]);
  }

  /** @type {(text: string) => boolean} Whether a class's text has a `#name` where a field could be declared. */
  function mayDeclarePrivate(text) {
    for (let at = indexOf(text, "#"); at > 0; at = indexOf(text, "#", at + 1)) {
      const next = text[at + 1];
      if (includes(" \t\n;{}", text[at - 1]) && (next >= "A" || next === "$")) return true;
    }
    return false;
  }

  /** @type {WeakMap<object, "none" | "perhaps" | "used">} */
  const privacyOfPrototype = new WeakMap();
  // The prototypes in whose whole chain no class has private fields.
  const withoutPrivate = new WeakMap();

  /** @type {(prototype: object) => "none" | "perhaps" | "used"} */
  function privacyOf(prototype) {
    if (weakGet(privacyOfPrototype, prototype) === undefined) {
      const constructor = field(prototype, "constructor");
      const text = typeof constructor === "function" ? functionText(constructor) : "";
      const declares = indexOf(text, "class") === 0 && mayDeclarePrivate(text);
      weakSet(privacyOfPrototype, prototype, !declares ? "none" : includes(text, "this.#") ? "used" : "perhaps");
    }
    return weakGet(privacyOfPrototype, prototype);
  }

  /** @type {(object: object, found: Content, notThePlatforms: boolean) => void} */
  function addPrivate(object, found, notThePlatforms) {
    const prototype = getPrototypeOf(object);
    if (prototype === null || weakGet(withoutPrivate, prototype)) return;
    if (!climb(prototype, (link) => privacyOf(link) !== "none" || undefined)) return void weakSet(withoutPrivate, prototype, true);
    const owner = climb(prototype, (link) => (privacyOf(link) !== "none" && !(notThePlatforms && platform.defines(link)) ? link : undefined));
    if (owner === undefined) return;
    const slots = readSlots(object, prototype);
    if (typeof slots === "string") return void (found.note = `private fields ${slots}`);
    let any = false;
    for (const name in slots) {
      if (name[0] !== "#") continue;
      any = true;
      const value = slots[name];
      const isMethod = typeof value === "function" && !isProxy(value) && field(value, "name") === name;
      if (!isMethod) found.add(name, value);
    }
    // The sign was in a comment or a string. A class that uses its fields may only be waiting for its parent's constructor.
    if (!any && privacyOf(owner) === "perhaps") weakSet(privacyOfPrototype, owner, "none");
  }

  /** @type {(object: object, descriptor: PropertyDescriptor, name: string) => unknown} */
  function valueOf(object, descriptor, name) {
    if (hasOwn(descriptor, "value")) return descriptor.value;
    // A few web classes put their getters on the instance. A window's would lay out the page, and warn.
    if (name === "Object" || name === "Window" || !platform.isNative(descriptor.get) || indexOf(functionText(descriptor.get), "function get ") !== 0) return GETTER;
    try {
      return uncurry(descriptor.get)(object);
    } catch {
      return GETTER;
    }
  }

  /** @type {(object: object, found: Content) => void} Adds the own properties that `Object.keys` leaves out. */
  function addUnlisted(object, found) {
    const keys = ownKeys(object);
    for (let i = 0; i < keys.length && i < MAX_ENTRIES; i++) {
      const descriptor = descriptorOf(object, keys[i]);
      if (descriptor) found.add(stringOf(keys[i]), valueOf(object, descriptor, found.name));
    }
  }

  /** @type {(object: object, found: Content) => void} Keeps an instance that shows nothing from looking empty when it may not be. */
  function explainEmptiness(object, found) {
    climb(getPrototypeOf(object), (link) => {
      if (getPrototypeOf(link) === null) return true;
      const names = getOwnPropertyNames(link);
      for (let i = 0; i < names.length && found.keys.length < MAX_ENTRIES; i++) {
        if (names[i] !== "constructor" && !hasOwn(descriptorOf(link, names[i]), "value")) found.add(names[i], GETTER);
      }
      const constructor = field(link, "constructor");
      if (typeof constructor !== "function" ? hasOwn(link, Symbol.toStringTag) : platform.defines(link)) found.note = "its state is inside the runtime";
      // This is how private fields look once they are compiled to WeakMaps.
      else if (typeof constructor === "function" && includes(functionText(constructor), "(this,")) found.note ||= "it may keep its state elsewhere";
      return undefined;
    });
  }

  /** @type {(object: object, name: string) => Content | undefined} */
  function objectContent(object, name) {
    const prototype = getPrototypeOf(object);
    if (prototype === null || prototype === objectPrototype) return undefined;
    const found = content(name, "members", "before");
    const hasFields = keysOf(object).total > 0;
    const isPlatforms = platform.read(object, hasFields, found, MAX_ENTRIES, GETTER);
    addPrivate(object, found, isPlatforms);
    if (found.keys.length === 1 && found.keys[0] === "href" && !hasFields) found.form = "wrapper";
    if (isPlatforms || hasFields || found.keys.length > 0) return found;
    addUnlisted(object, found);
    if (found.keys.length === 0 && found.note === "") explainEmptiness(object, found);
    return found;
  }

  /** @type {(error: object, name: string) => Content} */
  function errorContent(error, name) {
    const found = content(name, "nested", "after");
    for (let i = 0; i < ERROR_PARTS.length; i++) {
      const descriptor = descriptorOf(error, ERROR_PARTS[i]);
      if (descriptor) found.add(ERROR_PARTS[i], valueOf(error, descriptor, name));
    }
    addPrivate(error, found, true);
    return found;
  }

  return {
    placeholder, unwrap, valueOf,
    /** @type {(value: object) => {text: string, json: string} | undefined} */
    placeholderOf: (value) => weakGet(placeholders, value),
    /** @type {(value: object) => Content | undefined} The content of a framework's object or function. */
    faceOf: (value) => (isProxy(value) ? undefined : frameworkContent(value)),

    openProxy,

    /** @type {(value: object) => Store | undefined} */
    storeOf(value) {
      for (let i = 0; i < frameworks.length && !isProxy(value); i++) {
        const store = frameworks[i].storeOf?.(value);
        if (store !== undefined) return store;
      }
      return undefined;
    },

    /** @type {(object: object, shape: Shape) => Content | undefined} Nothing where the own properties or the elements say it all. */
    of(object, { kind, name }) {
      switch (kind) {
        case "object":
          return frameworkContent(object) ?? objectContent(object, name);
        case "error":
          return errorContent(object, name);
        case "promise":
          return promiseContent(object, name);
        case "proxy":
          return proxyContent(object);
        case "weakref":
          return content(name, "wrapper").add("target", deref(object));
      }
      return undefined;
    },

    /** @type {(object: object, limit: number) => Content} What a framework or the runtime's class tells of an ordinary object, with no help from the engine. */
    publicOf(object, limit) {
      const face = frameworkContent(object);
      const found = face ?? content("", "members");
      if (face === undefined) platform.read(object, keysOf(object).total > 0, found, limit);
      return found;
    },

    /** @type {(object: object) => Content} The content of a plain object that has no enumerable keys. */
    unlisted(object) {
      const found = content("Object", "members");
      addUnlisted(object, found);
      return found;
    },
  };
}
