// Gives each kind of probe something to see. Every program here calls it.
const ledger = { total: 0, entries: [] };

function add(amount) {
  if (!Number.isFinite(amount)) throw new RangeError(`${amount} is no amount`);
  const total = ledger.total + amount;
  ledger.total = total; // @store
  ledger.entries.push(amount);
  return total;
}

module.exports = function work() {
  for (const amount of [3, NaN, 4]) {
    try {
      console.log(add(amount));
    } catch (error) {
      console.error(error.message, error.stack.split('\n')[1]);
    }
  }
  console.log(JSON.stringify(ledger), Object.keys(ledger), { ...ledger }, structuredClone(ledger));
};
