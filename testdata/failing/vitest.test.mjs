import { expect, test } from "vitest";
import cases from "./cases.js";

cases(test, {
  equal: (got, want) => expect(got).toEqual(want),
  throws: (run) => expect(run).toThrow(),
  rejects: (run) => expect(run()).rejects.toThrow(),
});
