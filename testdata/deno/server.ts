import { total } from "./price.ts";

Object.assign(globalThis, { total });
setInterval(() => total([{ price: 5, count: 1 }]), 20);
console.log("ready", Deno.permissions.querySync({ name: "read" }).state);
