function parse(text) {
  const cents = Number(text);
  if (Number.isNaN(cents)) throw new TypeError("not a price"); // @parse
  return cents;
}

function parseOrZero(text) {
  try {
    return parse(text);
  } catch {
    return 0;
  }
}

function find(sku) {
  throw new RangeError(`no such product: ${sku}`); // @find
}

module.exports = { parse, parseOrZero, find };
