const catalog = new Map([
  ['tea', { name: 'Tea', price: 4 }],
  ['cup', { name: 'Cup', price: 9 }],
  ['pot', { name: 'Pot', cost: 25 }], // @pot
]);

async function lookUp(sku) {
  await null;
  return catalog.get(sku);
}

function lineTotal(product, quantity) {
  const amount = product.price * quantity; // @amount
  return amount;
}

async function priceLine(line) {
  const product = await lookUp(line.sku);
  return { sku: line.sku, total: lineTotal(product, line.quantity) };
}

async function subtotal(lines) {
  let sum = 0;
  for (const line of lines) {
    const priced = await priceLine(line);
    sum += priced.total; // @sum
  }
  return sum;
}

async function invoice(lines) {
  const net = await subtotal(lines);
  return { net, gross: net * 1.25 };
}

module.exports = { invoice };
