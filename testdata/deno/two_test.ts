import { total } from "./price.ts";

Deno.test("two", () => {
  total([{ price: 2, count: 1 }]);
});
