// A server that asks a payment service, whose address is in PAYMENTS.
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { centsOf } from "./money.js";

const payments = process.env.PAYMENTS;
const served: string[] = [];

async function charge(euros: number): Promise<string> {
  const body = JSON.stringify({ cents: centsOf(euros) }); // @cents
  const headers = { authorization: "Bearer hunter2hunter2", "content-type": "application/json" };
  const response = await fetch(`${payments}/charge?api_key=hunter2`, { method: "POST", headers, body }); // @charge
  return response.text();
}

/** Reads late, so that a reader of stepgate's would take the start of the body. */
function audit(path: string): Promise<string> {
  return new Promise((resolve) => {
    const sent = request(`${payments}${path}`, { method: "PUT" }); // @audit
    sent.on("error", (error) => resolve(error.message));
    sent.on("response", async (response) => {
      await new Promise((later) => setTimeout(later, 50));
      let bytes = 0;
      for await (const chunk of response) bytes += chunk.length;
      resolve(`${response.statusCode} ${bytes}`);
    });
    sent.write("paid ");
    sent.end("in full");
  });
}

const routes: Record<string, () => Promise<string> | string> = {
  "/": () => `<button>Pay</button><script type="module" src="/dist/page.js"></script>`,
  "/pay": () => charge(12.5),
  "/audit": () => audit("/large"),
  "/cut": () => audit("/cut"),
  "/moved": async () => (await fetch(`${payments}/moved`)).text(), // @moved
};

const server = createServer(async (incoming, outgoing) => {
  const path = incoming.url ?? "";
  served.push(path);
  if (path.startsWith("/dist/")) return outgoing.writeHead(200, { "content-type": "text/javascript" }).end(readFileSync(`.${path}`));
  const answer = await routes[path]?.();
  outgoing.writeHead(200, { "content-type": "text/html" }).end(answer);
});
server.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
