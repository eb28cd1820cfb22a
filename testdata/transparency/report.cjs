// Prints what a call returns or throws, without what differs from run to run.
const { inspect } = require('node:util');

function plain(value) {
  if (Buffer.isBuffer(value)) return `<${value.toString('latin1')}>`;
  if (Array.isArray(value)) return value.map(plain);
  if (!value || typeof value !== 'object') return value;
  const fields = Object.entries(value).filter(([name]) => name !== 'pid').map(([name, field]) => [name, plain(field)]);
  if (value instanceof Error) fields.push(['thrown', `${value.name}: ${value.message}`]);
  return Object.fromEntries(fields);
}

module.exports = async function report(calls) {
  for (const call of calls) {
    const outcome = await (async () => call())().catch((error) => error);
    console.log(`${call}\n  ${inspect(plain(outcome), { depth: 5, breakLength: Infinity })}`);
  }
};
