export enum Size {
  Small,
  Large,
}

export interface Item {
  price: number;
  size: Size;
}

export class Cart {
  constructor(private readonly items: Item[]) {}

  total(): number {
    let sum = 0;
    for (const item of this.items) {
      sum += item.size === Size.Large ? item.price * 2 : item.price; // @add
    }
    return sum; // @return
  }
}

export function labelOf(order: any): string {
  return order.customer.name.trim(); // @label
}
