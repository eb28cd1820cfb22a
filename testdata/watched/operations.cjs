// Does seeded operations on objects, and prints all that a program can learn of them.
// The same seed must print the same, whether `subjects` is watched or not.
const util = require("node:util");
const [seed, rounds] = process.argv.slice(2).map(Number);
// These are taken before any watch begins, as libraries do.
const early = { freeze: Object.freeze, seal: Object.seal, defineProperty: Object.defineProperty, descriptors: Object.getOwnPropertyDescriptors, set: Reflect.set };

let state = seed;
const below = (limit) => ((state = (Math.imul(state, 1103515245) + 12345) >>> 0) >>> 8) % limit;
const pick = (list) => list[below(list.length)];

class Account {
  #kind = "savings";
  a = 1;
  b = [2];
  get [Symbol.toStringTag]() { return #kind in this ? this.#kind : this.missing.kind; }
}
const makers = [
  () => ({ a: 1, b: "two", c: { a: 3 } }),
  () => [3, 1, 2, 5],
  () => new Account(),
  () => ({ 1: "one", b: 2, get c() { return this.b; }, a: undefined }),
  () => { const ring = { a: 1, b: 2 }; ring.c = ring; return ring; },
];

const traps = [];
const logging = new Proxy({}, { get: (_, trap) => (...args) => (traps.push(trap), Reflect[trap](...args)) });
const views = [
  (o) => o, (o) => o, (o) => o, (o) => o,
  (o) => new Proxy(o, {}),
  (o) => new Proxy(o, logging),
  (o) => Object.create(o),
];
const attributes = (value) => Object.fromEntries([["value", value], ["writable", !!below(3)], ["enumerable", !!below(3)], ["configurable", !!below(3)]].filter(() => below(2)));
const strictly = function (o, key, value) { "use strict"; o[key] = value; };
const sloppily = function (o, key, value) { o[key] = value; };
const write = (o, key, value) => pick([strictly, sloppily])(o, key, value);

const common = {
  write,
  increment: (o, key) => typeof o[key] === "number" && o[key]++,
  assign: (o, key, value) => void Object.assign(o, { [key]: value }),
  reflectSet: (o, key, value) => Reflect.set(o, key, value),
  earlySet: (o, key, value) => Object.getOwnPropertyDescriptor(o, key)?.writable && early.set(o, key, value),
  setWithReceiver(o, key, value) {
    const receiver = pick([{}, Object.freeze({}), { get [key]() { return 0; } }, 5]);
    return [Reflect.set(o, key, value, receiver), receiver];
  },
  setAsReceiver: (o, key, value) => Reflect.set({}, key, value, o),
  closedHeir: (o, key, value) => write(Object.preventExtensions(Object.create(o)), key, value),
  describe: (o, key) => [pick([Object, Reflect]).getOwnPropertyDescriptor(o, key), o.__lookupGetter__(key), o.__lookupSetter__(key)],
  describeByObject: (o, key) => Object.getOwnPropertyDescriptor(o, { toString: () => (traps.push("toString"), key) }),
  copy(o, key, value) {
    const copy = Object.create(null, Object.getOwnPropertyDescriptors(o));
    write(copy, key, value);
    return copy;
  },
  earlyCopy(o, key, value) {
    if (key === "length" || util.types.isProxy(o)) return null;
    const copy = Object.create(null, early.descriptors(o));
    sloppily(o, key, value);
    const kept = copy[key];
    write(copy, key, "copied");
    return [kept, copy[key]];
  },
  saveAndRestore(o, key, value) {
    const saved = Object.getOwnPropertyDescriptor(o, key);
    write(o, key, value);
    return saved && Reflect.defineProperty(o, key, saved);
  },
  clone: (o) => [{ ...o }, Object.entries(o), Array.isArray(o) && !util.types.isProxy(o) && structuredClone(o)],
  keys: (o) => [Reflect.ownKeys(o), Object.isSealed(o), Object.isFrozen(o), Object.isExtensible(o)],
  format: (o) => util.format("%s %O %O", o, o, new Map([[1, o]])),
  list: (o, _, value) => Array.isArray(o) && pick([() => o.reverse(), () => o.sort(), () => o.shift(), () => o.unshift(value), () => o.push(value), () => o.splice(1, 1, value, 8), () => o.fill(value, 2)])(),
  misuse: (o) => pick([() => Object.defineProperty(o), () => Reflect.set(1), () => Object.freeze(), () => new Object.seal(o), () => Object.getOwnPropertyDescriptors(null), () => [Object.seal.name, Reflect.set.length]])(),
};
const lasting = {
  remove: (o, key) => delete o[key],
  define: (o, key, value) => void pick([Object, Reflect, early]).defineProperty(o, key, attributes(value)),
  defineMany: (o, key, value) => void Object.defineProperties(o, { [key]: attributes(value) }),
  defineGetter: (o, key, value) => (below(2) ? o.__defineGetter__(key, () => value) : void Object.defineProperty(o, key, { get: () => value })),
  preventExtensions: (o) => void Object.preventExtensions(o),
  seal: (o) => void pick([Object, early]).seal(o),
  freeze: (o) => void pick([Object, early]).freeze(o),
};

function operate(object) {
  const [name, operation] = pick(Object.entries(below(5) ? common : lasting));
  const key = pick(Array.isArray(object) ? ["0", 1, "3", "6", "length"] : ["a", "a", "b", "c", "d", 1]);
  const view = pick(views)(object);
  let outcome;
  try {
    outcome = operation(view, key, below(7));
  } catch (error) {
    outcome = `${error}`;
  }
  console.log(name, key, util.inspect([outcome, traps.splice(0).join(), Object.getPrototypeOf(view) === object && Object.entries(view), object], { depth: 4, breakLength: Infinity, compact: true }).replace(/\s+/g, " "));
}

const subjects = Array.from({ length: rounds }, () => pick(makers)());
function exercise() {
  for (const object of subjects) for (let i = 0; i < 8; i++) operate(object);
}
// Each line of input asks for one pass, or whether the watch has ended.
require("node:readline").createInterface({ input: process.stdin }).on("line", (pass) => {
  if (pass.startsWith("unwatched")) return console.error(`${pass}: ${Object.freeze === early.freeze}`);
  exercise();
  console.log(`end of ${pass}`);
});
console.log("ready");
