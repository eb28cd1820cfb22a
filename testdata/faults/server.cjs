// A server with a worker, both of which keep reporting to any debugger. /state describes what a debugger could change.
const http = require('node:http');
const inspector = require('node:inspector');
const { Worker, isMainThread, parentPort } = require('node:worker_threads');

const totals = { orders: 0, cents: 0 };

function price(count) {
  const cents = count * 250;
  totals.cents += cents; // @price
  inspector.console.log('priced', count, cents);
  // V8 replays the calls since the last clearing to each new debugger.
  if (count % 100 === 0) inspector.console.clear();
  try {
    if (count % 2 === 0) throw new RangeError('no discount');
  } catch {
    // Only the throw matters.
  }
  return cents;
}

const ids = new WeakMap();
let lastId = 0;
function identity(value) {
  if (typeof value !== 'function') return '';
  if (!ids.has(value)) ids.set(value, ++lastId);
  return ids.get(value);
}

function describe() {
  const owners = { globalThis, process, console, totals, Error, Module: require('node:module'), modules: Object.getPrototypeOf(module), objects: Object.prototype };
  const lines = Object.entries(owners).flatMap(([name, owner]) => Reflect.ownKeys(owner).map((key) => {
    const { value, get, set, ...flags } = Object.getOwnPropertyDescriptor(owner, key);
    return `${name}.${String(key)} ${JSON.stringify(flags)} ${[value, get, set].map(identity)}`;
  }));
  return [...lines, ...process.eventNames().map((name) => `on ${String(name)} ${process.listeners(name).map(identity)}`)];
}

// Reading a descriptor loads some of Node's globals, which add others.
describe();

if (isMainThread) {
  const worker = new Worker(__filename);
  const asked = [];
  worker.on('message', (lines) => asked.shift()(lines));
  const server = http.createServer(async (request, response) => {
    const [, route, count] = request.url.split('/');
    if (route === 'state') {
      worker.postMessage('state');
      const inWorker = await new Promise((resolve) => asked.push(resolve));
      response.end([...describe(), ...inWorker.map((line) => `worker: ${line}`), `inspector ${inspector.url() ?? 'closed'}`].join('\n'));
    } else if (route === 'heap') {
      globalThis.gc();
      globalThis.gc();
      response.end(`${process.memoryUsage().heapUsed}`);
    } else {
      totals.orders++;
      if (count % 4 === 0) worker.postMessage(Number(count));
      response.end(`${price(Number(count))}`);
    }
  });
  server.listen(0, '127.0.0.1', () => console.error(`ready on ${server.address().port}.`));
} else {
  parentPort.on('message', (message) => (message === 'state' ? parentPort.postMessage(describe()) : price(message)));
}
