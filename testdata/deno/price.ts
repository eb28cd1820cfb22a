import { EOL } from "node:os";

interface Item {
  price: number;
  count: number;
}

export function total(items: Item[]): number {
  let sum = 0; // @first
  for (const item of items) {
    sum += item.price * item.count; // @add
  }
  return sum * rate; // @return
}

export const rate: number = 2 * EOL.length; // @load
