// Has logpoints compiled in, and is then stepped through. It runs in Node and in a page.
class Item {
  #code = 7;
  cost = 2;
  get code() {
    return this.#code;
  }
}

globalThis.looks = 0;
globalThis.look = (value) => {
  globalThis.looks++; // @look
  return value;
};

function scan(item, count) {
  const total = item.cost * count; // @scan
  if (count > 1) console.log('many'); // @many
  return total; // @result
}

async function ring() {
  const item = new Item();
  let sum = 0;
  debugger; // @start
  sum += scan(item, 1); // @first
  sum += scan(item, 2);
  await null;
  sum += scan(item, 3); // @third
  for (let i = 0; i < 250; i++) {
    sum += i; // @loop
    sum -= i; // @turn
  }
  sum += scan(item, 4); // @fourth
  sum += scan(item, 5);
  debugger; // @end
  return sum + globalThis.looks;
}

setTimeout(ring);
