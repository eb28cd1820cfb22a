const factor = 3; // @factor
exports.triple = (n) => {
  return n * factor; // @triple
};
