const assert = require('node:assert');
const { describe, it } = globalThis.it ? globalThis : require('node:test');
const { invoice } = require('../src/prices.js');

describe('an invoice', () => {
  it('adds tea', async () => {
    const bill = await invoice([{ sku: 'tea', quantity: 2 }]);
    assert.strictEqual(bill.gross, 10);
  });

  it('adds a cup', async () => {
    assert.strictEqual((await invoice([{ sku: 'cup', quantity: 4 }])).net, 36);
  });

  it('adds a whole order', async () => {
    const bill = await invoice([{ sku: 'tea', quantity: 1 }, { sku: 'pot', quantity: 1 }, { sku: 'cup', quantity: 1 }]);
    assert.strictEqual(bill.gross, 47.5); // @gross
  });
});
