import assert from "node:assert";
import { Cart, Size } from "./cart.ts";

const totalOf = (price: number) => new Cart([{ price, size: Size.Large }]).total();

Deno.test("by name", () => assert.equal(totalOf(1), 2));
Deno.test(function byFunction() {
  assert.equal(totalOf(2), 4);
});
Deno.test({
  name: "by options",
  sanitizeOps: true,
  sanitizeResources: true,
  async fn() {
    for (let i = 0; i < 300; i++) await Promise.resolve(totalOf(i));
  },
});
Deno.test.each([[3, 6]])("row %d", (price: number, total: number) => assert.equal(totalOf(price), total));
Deno.test.ignore("ignored", () => {});
Deno.test("with steps", async (t) => {
  await t.step("good", () => assert.equal(totalOf(4), 8));
  await t.step("bad", () => {
    assert.strictEqual(totalOf(5), 11); // @bad
  });
});

// A Deno that still has a debugger would wait for this timer.
addEventListener("unload", () => void setInterval(() => {}, 60_000));
