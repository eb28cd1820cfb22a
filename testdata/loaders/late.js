export async function late(due) {
  for (let i = 0; i < 500; i++) {
    await (due += 1); // @late
  }
  return [due, new Error("here").stack.split("\n")[1]];
}
