const { inspect } = require("node:util");

const store = { users: new Map([["ann", { age: 30 }]]), seen: new Set(), queue: [{ id: 1 }, { id: 2 }] };

function remember(name) {
  store.users.set(name, { age: 0 }); // @set
  store.seen.add(name); // @add
}

function configure(zone) {
  process.env.APP_ZONE = zone + process.env.PATH.slice(0, 0); // @zone
  process.env.APP_LEVEL = defaultLevel(); // @level
  delete process.env.APP_ZONE; // @unset
}

const defaultLevel = () => process.env.NO_SUCH_LEVEL ?? "info";

function checkOut(sku) {
  const cart = { items: [] }; // @cart
  addTo(cart, sku); // @pause
  return cart;
}

function addTo(cart, sku) {
  cart.items.push(sku); // @item
}

remember("bo");
remember("bo");
store.users.get("bo").age++; // @age
store.users.delete("ann");
store.queue.push({ id: 3 }); // @push
store.queue.shift();
store.queue[1].id = 4;
store.queue.splice(0, 1, "a", "b");
store.seen.clear();
configure("UTC");
const { env } = process; // @alias
env.APP_ALIAS = "1";
checkOut("tea");
checkOut("gin");

const { push } = Array.prototype;
console.log(inspect(store, { showHidden: true, depth: 0 }), structuredClone(store).queue, Reflect.ownKeys(store.users), push.name, push.length);
console.log(structuredClone(process.env).APP_LEVEL, env === process.env, Object.getOwnPropertyDescriptor(process, "env").writable);
process.env.APP_LAST = "1"; // @last
process.exit(0);
