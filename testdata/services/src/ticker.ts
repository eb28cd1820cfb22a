import { parentPort } from "node:worker_threads";

setInterval(() => {}, 50_000); // @tick
parentPort?.postMessage("up");
