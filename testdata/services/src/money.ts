export function centsOf(euros: number): number {
  return Math.round(euros * 100); // @round
}
