import { total } from "./price.ts";

Deno.test("one", () => {
  total([{ price: 1, count: 1 }]);
});
