// Needs --allow-natives-syntax, with which V8 tells how it has laid an object out.
const layoutOf = new Function("o", "return { fastFields: %HasFastProperties(o), hashedElements: %HasDictionaryElements(o.list) }");
const state = { count: 0, list: [1, 2, 3] };
const points = Array.from({ length: 9 }, (_, x) => ({ x }));

function look() {
  const builtIns = [Object.freeze, Object.defineProperty, Reflect.set, Object.prototype.__lookupGetter__].map(String);
  const symbols = [globalThis, Object.prototype].flatMap(Object.getOwnPropertySymbols).map(String).filter((name) => /stepgate|inspect/.test(name));
  return { ...layoutOf(state), builtIns, symbols, attributes: Object.keys(Object.getOwnPropertyDescriptor(state, "count")), points: points.length };
}

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  if (line.startsWith("count")) {
    state.count++; // @count
  } else {
    console.log(`${line}: ${JSON.stringify(look())}`);
  }
  console.log(`end of ${line}`);
});
console.log("ready");
