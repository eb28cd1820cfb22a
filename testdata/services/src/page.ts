import { centsOf } from "./money.js";

async function pay(): Promise<void> {
  console.log("paying", centsOf(1));
  await fetch("/pay"); // @pay
}

document.querySelector("button").onclick = pay;
