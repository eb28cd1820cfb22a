const { EventEmitter } = require("node:events");

const queue = new EventEmitter();

async function drain() {
  await new Promise((resolve) => queue.once("empty", resolve)); // @drain
}

function sweep() { // @sweep
  queue.emit("sweep");
}

exports.open = () => {
  require("node:net").createServer(sweep).listen(0, "127.0.0.1"); // @server
  drain();
  return true;
};
