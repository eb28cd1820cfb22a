const { deepStrictEqual: equal, throws, rejects } = require("node:assert");
const { describe, it } = require("node:test");

describe("prices", () => require("./cases.js")(it, { equal, throws, rejects }));
