const rate: number = 2;
console.log("least", total(5)); // @load

function total(price: number): number {
  const due = price * rate; // @due
  return due; // @return
}

export default {
  async fetch(request: Request): Promise<Response> {
    const url = new URL(request.url);
    await Promise.resolve();
    try {
      JSON.parse("{");
    } catch {
      console.log("serving", url.pathname); // @log
    }
    if (url.pathname === "/fail") throw new RangeError("no such page"); // @throw
    return new Response(`due ${total(21)}`);
  },
};
