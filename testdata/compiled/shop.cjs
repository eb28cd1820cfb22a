// Has one of each thing that a probe can be compiled into. main.cjs loads it in every way.
function price(count, item) {
  const total = count * item.cost; // @total
  if (count === 2) throw new RangeError('two');
  if (count === 3) throw 'three';
  if (count === 4) return Promise.resolve(total);
  if (count === 5) return;
  return total; // @result
}

class Item {
  #serial;
  cost = 2;
  constructor(serial) {
    this.#serial = serial;
  }

  get serial() {
    return this.#serial;
  }
}

async function load(id) {
  await null;
  if (id === 0) throw new TypeError('no id');
  if (id === 1) return { then: (resolve) => resolve('thenable') };
  return id === 2 ? load(3) : { id };
}

function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

async function run() {
  const order = [];
  for (let count = 0; count < 6; count++) {
    try {
      price(count, new Item(count));
    } catch (error) {
      order.push(error.stack?.split('\n', 3));
    }
  }
  let ticks = Promise.resolve();
  for (let i = 0; i < 8; i++) ticks = ticks.then(() => order.push(i));
  await Promise.allSettled([0, 1, 2].map((id) => load(id).finally(() => order.push(`load ${id}`))));
  console.log(JSON.stringify([order, fib(3), `${price}${load}${run}`, price.name, `${Function.prototype.toString}`])); // @placement
}

run();
