// Has the places at which a probe's code moves the program's, and errors that pass through probed functions.
class Missing extends Error {}
class Named extends Error { name = 'Refused'; }
class Base { constructor(size) { this.size = size; } }
class Box extends Base { constructor(size) { super(size * 2); } }
const cart = { total: 0 };
const half = (n) => n / 2, find = (id) => { if (id) throw id === 1 ? new Missing('one') : id === 2 ? new Named('two') : 'three'; return id; };

function* count(limit) {
  for (let i = 0; i < limit; i++) yield i;
  return limit;
}

function sum(items, rates) {
  let total = 0, turns;
  for (const [index, item] of items.entries()) { // @each
    if (item < 0) continue;
    else if (item > 8) total++; // @else
    total += Math.max(
      half(item), // @argument
      index,
    );
  }
  const { tax } = rates;
  turns = 0;
  while (turns < 2) turns++; // @while
  cart.total = total;
  return items
    .map((item) => item * tax) // @arrow
    .concat(total);
}

async function later(id) {
  await null;
  const found = find(id);
  return found;
}

async function run() {
  const seen = [[...count(2)], new Box(2).size, sum([4, -1, 10], { tax: 2 })];
  for (let id = 0; id < 4; id++) await later(id).catch((error) => seen.push(error.stack?.split('\n', 3)));
  console.log(JSON.stringify([seen, `${half}${find}${Box}${sum}`])); // @placement
}

run();
