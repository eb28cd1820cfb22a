const { readFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { join } = require("node:path");

const pages = {
  "/": `<form><label>Name <input name="who"></label><button>Sign up</button></form>
    <button onclick="if (confirm('Sure?')) document.title = 'left'">Leave</button><script src="/form.js"></script>`,
  "/welcome": `<h1>Welcome</h1><script async src="/slow.js"></script>`,
};
const users = [];

const server = createServer(async (request, response) => {
  const send = (status, type, body) => response.writeHead(status, { "content-type": type }).end(body);
  if (request.url === "/users") {
    const order = await new Response(request).json();
    users.push(order); // @save
    send(201, "application/json", "{}");
  } else if (request.url === "/slow.js") {
    setTimeout(send, 400, 200, "text/javascript", "window.welcomed = true");
  } else if (request.url === "/form.js" || request.url === "/tidy.js") {
    send(200, "text/javascript", readFileSync(join(__dirname, request.url)));
  } else {
    send(200, "text/html", pages[request.url] ?? "Nothing here");
  }
});
server.listen(0, "127.0.0.1", () => console.log(`listening on ${server.address().port}`));
