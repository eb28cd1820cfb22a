const worker = new Worker(import.meta.resolve("./worker.ts"), { type: "module" });
const { data } = await new Promise<MessageEvent>((resolve) => (worker.onmessage = resolve));
const states = (["env", "write", "net", "sys", "run", "read"] as const).map((name) => Deno.permissions.querySync({ name }).state);
console.log(data, ...states);
