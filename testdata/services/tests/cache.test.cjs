/* global expect */
const { open } = require("./cache.cjs");

test("opens", () => {
  expect(open()).toBe(true);
});
