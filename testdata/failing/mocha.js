const { deepStrictEqual: equal, throws, rejects } = require("node:assert");

describe("prices", () => require("./cases.js")(it, { equal, throws, rejects }));
