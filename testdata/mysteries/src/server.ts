// Ordering coffee gives a 500.
import type { AddressInfo } from "node:net";
import express from "express";
import { config } from "./config.js";
import { priceOrder } from "./orders.js";

const visits = new Map<string, number>();
const banner = `pid ${process.pid}`;
const app = express();

app.use(express.json());
app.use(express.static("dist/site"));
app.get("/visit/:name", (request, response) => {
  const { name } = request.params;
  visits.set(name, (visits.get(name) ?? 0) + 1); // @visit
  response.json({ visits: visits.get(name) });
});
app.post("/orders", (request, response) => {
  response.json(priceOrder(request.body)); // @order
});
app.get("/grow", (_, response) => {
  config.db.pool.size += 1; // @grow
  response.json(config.db.pool.size);
});
app.get("/spin", (_, response) => {
  let sum = 0;
  for (let i = 0; i < 3_000_000; i++) {
    sum += i; // @spin
  }
  response.json(sum);
});
app.get("/self", (_, response) => {
  const globals = Object.getOwnPropertyNames(globalThis).filter((name) => name.startsWith("__stepgate"));
  const watched = Object.getOwnPropertySymbols(globalThis).some((symbol) => symbol.description?.startsWith("stepgate.watches"));
  response.json({ globals, watched, size: Object.getOwnPropertyDescriptor(config.db.pool, "size"), keys: Object.keys(config.db.pool), exitListeners: process.listenerCount("exit") });
});

console.log(banner);
const server = app.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => console.log("listening on", (server.address() as AddressInfo).port));
