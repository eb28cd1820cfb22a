import { Cart, labelOf, Size } from "./cart.ts";

const totalOf = (price: number) => new Cart([{ price, size: Size.Large }]).total();

describe("cart", () => {
  test("plain", () => expect(totalOf(1)).toBe(2));
  test.each([[3, 6]])("row %d", (price: number, total: number) => expect(totalOf(price)).toBe(total));
  test("bad", async () => {
    await null;
    expect(totalOf(5)).toBe(11); // @bad
  });
});
test("called back", (done) => void setTimeout(() => done(new Error("late"))));
test("message", () => {
  expect(() => labelOf({})).toThrow(new TypeError("undefined is not an object (evaluating 'order.customer.name')"));
});
test.skip("skipped", () => {});
