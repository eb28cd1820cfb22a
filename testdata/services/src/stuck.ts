// A job that neither finishes nor exits.
import { spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { watch } from "node:fs";
import { createServer } from "node:http";
import { Worker } from "node:worker_threads";

interface Row {
  id: number;
}

const database = new EventEmitter();
const lock = new Promise(() => {});

async function connect(): Promise<void> {
  await Promise.resolve();
  await new Promise((resolve) => database.once("ready", resolve)); // @ready
}

async function migrate(): Promise<void> {
  await connect(); // @connect
}

async function save(row: Row): Promise<void> {
  await lock; // @lock
}

async function forgotten(): Promise<void> {
  await new Promise(() => {}); // @forgotten
}

function poll(): void { // @poll
  database.emit("poll");
}

void migrate();
database.on("row", save);
void save({ id: 1 });
void save({ id: 2 });
void forgotten();
if (process.argv[2] !== "exits") {
  setInterval(poll, 60_000); // @interval
  setTimeout(poll, 70_000).unref();
  clearTimeout(setTimeout(poll, 80_000));
  watch(".", () => {}); // @watcher
  spawn("sh", ["-c", "read line", "--token=hunter2"]); // @child
  const worker = new Worker(new URL("./ticker.js", import.meta.url)); // @worker
  const server = createServer(() => {}); // @handler
  worker.once("message", () => server.listen(0, "127.0.0.1", () => console.log("started"))); // @listen
}
