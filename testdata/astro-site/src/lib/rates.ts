export function withTax(net: number): number {
  return net * 2;
}
