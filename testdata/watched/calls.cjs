const { createServer } = require("node:http");

class Cart {
  items = ["tea"];
  total(rate) { // @cart
    return this.items.length * rate;
  }
}

function total(list) { // @plain
  return list.length; // @placement
}

const currency = "EUR";
new Cart().total(3); // @method
[[1, 2]].map(total); // @map

const server = createServer((_, response) => response.end(currency)).listen(0, "127.0.0.1", async () => {
  await fetch(`http://127.0.0.1:${server.address().port}/price`, { method: "POST" }); // @fetch
  setTimeout(() => process.exit(0), 7); // @timer
  console.log(JSON.parse("[4]"), String(setTimeout).length > 100); // @parse
});
