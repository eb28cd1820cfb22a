function spin(until: number): number {
  let sum = 0;
  while (Date.now() < until) {
    for (let i = 0; i < 100000; i++) sum += Math.sqrt(i);
  }
  return sum;
}

console.log(spin(Date.now() + 400) > 0);
