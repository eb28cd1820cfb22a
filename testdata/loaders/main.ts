import { Cart, labelOf, Size } from "./cart.ts";
import legacy from "./legacy.cjs";

const due = new Cart([{ price: 3, size: Size.Large }, { price: 1, size: Size.Small }]).total();
console.log("due €", due, legacy.triple(2), import.meta.main, String(labelOf)); // @log
try {
  labelOf({ customer: { name: 7 } });
} catch (error) {
  console.log((error as Error).stack);
}
// deno-lint-ignore no-debugger
debugger;
const { late } = await import("./late.js");
console.log(await late(due));
labelOf({});
