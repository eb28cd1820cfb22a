/* global expect */
require("./cases.js")(test, {
  equal: (got, want) => expect(got).toEqual(want),
  throws: (run) => expect(run).toThrow(),
  rejects: (run) => expect(run()).rejects.toThrow(),
});
