import process from "node:process";
import { check, total, type Item } from "./price.ts";

const items: Item[] = [{ name: "tea", price: 3, count: 2 }, { name: "cake", price: 5, count: 3 }];
const meter = {
  reads: 0,
  get next(): number {
    return ++this.reads;
  },
};

async function settle(amount: number): Promise<number> {
  await new Promise((resolve) => setTimeout(resolve, 1)); // @wait
  const paid = amount + 1; // @paid
  return paid;
}

const amount = total(items); // @call
console.log("amount", amount); // @log
try {
  check(amount);
} catch (error) {
  console.error("refused"); // @caught
}
const paid = await settle(amount); // @settle
const { loaded } = await import(["./late", "ts"].join(".")); // @import
console.log("done", paid, loaded, meter.reads);
process.exitCode = 3;
