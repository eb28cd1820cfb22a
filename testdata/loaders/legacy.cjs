"use strict";
const factor = require("./factor.json");
exports.triple = (n) => {
  return n * factor; // @triple
};
