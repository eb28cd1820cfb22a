const { setTimeout: wait } = require('node:timers/promises');

let shown;
let release;
const gate = new Promise((resolve) => (release = resolve));

async function results(query) {
  if (query.length < 2) await gate;
  await wait(0);
  return `results for ${query}`;
}

async function search(query) {
  shown = await results(query); // @shown
  release();
}

Promise.all([search('t'), search('te')]).then(() => {
  console.log(shown); // @print
});
