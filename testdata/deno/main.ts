import { total } from "./price.ts";
import legacy from "./legacy.cjs";

const url = new URL("http://shop.test/cart?id=7"); // @main
const due: number = total([{ price: 3, count: 2 }, { price: 1, count: 1 }]); // @call
console.log("due", due, legacy.triple(2), url.port); // @log
const worker = new Worker(import.meta.resolve("./worker.ts"), { type: "module" });
await new Promise((resolve) => (worker.onmessage = resolve));
if (Deno.args[0] === "fail") {
  setTimeout(() => {
    try {
      throw new Error("handled");
    } catch {
      throw new RangeError("too late"); // @throw
    }
  });
}
Deno.exitCode = 4;
