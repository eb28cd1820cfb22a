const { parse, parseOrZero, find } = require("./prices.js");

// Two of the 31 throws fail a test. The first is like 28 others.
module.exports = (test, { equal, throws, rejects }) => {
  test("forgives junk", () => {
    for (let i = 0; i < 14; i++) parseOrZero(`junk ${i}`);
  });
  test("reads a price with its currency", () => {
    equal(parse("12 EUR"), 12); // @currency
  });
  test("sums a basket", () => {
    equal({ cents: parse("114"), items: 1 }, { cents: 115, items: 1 }); // @sum
  });
  test("refuses junk", async () => {
    for (let i = 0; i < 12; i++) parseOrZero(`more junk ${i}`);
    throws(() => parse("free"));
    await rejects(async () => parse("cheap"));
    throws(() => find("gin"));
    for (let i = 0; i < 40; i++) console.log(`chatter ${i} ${"-".repeat(60)}`);
  });
};
