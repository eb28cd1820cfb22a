const { shipping } = require('./src/shipping.js');

const { cost } = shipping(process.argv[2], 2);
if (cost > 10) throw new RangeError(`${cost} is too dear`); // @dear
console.log(cost);
