// Serves the board, and on a second port an API of another origin.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

const listen = async (server) => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
};

const apiPort = await listen(
  createServer((request, response) => {
    // The faults: the preflight does not allow the page's header, and a failure has no CORS headers at all.
    if (request.url === "/broken") return response.writeHead(500).end();
    response.writeHead(200, { "Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "content-type" }).end("[]");
  }),
);

const routes = {
  "/api/cards": (response) => response.end('["ship","test"]'),
  "/api/origin": (response) => response.end(`http://127.0.0.1:${apiPort}`),
  "/api/language": (response, request) => response.end(request.headers["accept-language"]),
  "/api/login": (response) => response.writeHead(302, { "Set-Cookie": "sid=hunter2; Path=/; HttpOnly", Location: "/api/cards?signed" }).end(),
  "/api/events": (response) => response.writeHead(200, { "Content-Type": "text/event-stream" }).write("data: one\n\nevent: moved\ndata: two\n\n"),
};
const site = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://board");
  if (routes[pathname]) return routes[pathname](response, request);
  const file = pathname === "/" ? "/index.html" : pathname;
  const text = file.startsWith("/parts/") ? "export {};" : await readFile(`site${file}`).catch(() => null);
  response.writeHead(text ? 200 : 404, { "Content-Type": file.endsWith(".js") ? "text/javascript" : "text/html" }).end(text);
});
site.on("upgrade", (request, socket) => {
  const accept = createHash("sha1").update(`${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest("base64");
  socket.write(`HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
  socket.on("error", () => {}).once("data", () => socket.write(Buffer.from([0x81, 4, ...Buffer.from("pong"), 0x82, 2, 0, 255])));
});
console.log("listening on", await listen(site));
