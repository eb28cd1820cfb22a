function twice(n: number): number {
  return n * 2;
}

const loaded: number = twice(4); // @late
export { loaded };
