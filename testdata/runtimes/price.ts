export interface Item {
  name: string;
  price: number;
  count: number;
}

export const TAX: number = 2; // @tax

export function total(items: Item[]): number {
  let sum = 0; // @sum
  for (const item of items) {
    sum += item.price * item.count; // @add
  }
  const taxed = sum + TAX; // @taxed
  return taxed; // @return
}

export function check(amount: number): void {
  if (amount > 20) {
    throw new RangeError("too much: " + amount); // @throw
  }
}
