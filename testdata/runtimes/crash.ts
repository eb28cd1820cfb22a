import { check } from "./price.ts";

try {
  check(21);
} catch {
  console.log("survived");
}
setTimeout(() => check(99), 1);
