// Works through a reverse proxy: pairs, hears a notification, and makes calls that wait for the owner.
import assert from "node:assert/strict";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { newClient, newTransport, saved } from "./paired.mjs";

const [endpoint, ownerKey] = process.argv.slice(2);
const { origin } = new URL(endpoint);
assert.equal(saved.page.origin, origin);
for (const path of ["/", "/api/state"]) {
  assert.equal((await fetch(origin + path, { headers: { Authorization: `Bearer ${ownerKey}` } })).status, 404);
}

const client = newClient();
const told = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
await client.connect(
  newTransport({
    async fetch(url, options) {
      const response = await fetch(url, options);
      if (options?.method === "GET" && response.ok) console.log("listening");
      return response;
    },
  }),
);
await told;
console.log("told of new tools");

saved.tokens = { ...saved.tokens, access_token: "expired" };
const launched = await client.callTool({ name: "launch_node", arguments: { script: "dist/main.js" } });
assert.ok(!launched.isError, launched.content[0].text);
console.log("paused");
await client.callTool({ name: "evaluate", arguments: { expression: "1" } });
