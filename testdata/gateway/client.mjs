// Pairs with a gateway through the official TypeScript SDK, then loses its access token and refreshes.
import { newClient, newTransport, saved } from "./paired.mjs";

const client = newClient();
await client.connect(newTransport());
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const before = saved.tokens.refresh_token;
saved.tokens = { ...saved.tokens, access_token: "expired" };
const info = JSON.parse((await client.callTool({ name: "gateway_info", arguments: {} })).content[0].text);
const rotated = saved.tokens.refresh_token !== before;
console.log(JSON.stringify({ mode: info.mode, canResume: tools.includes("resume"), canEvaluate: tools.includes("evaluate"), rotated }));
await client.close();
