// Pairs the official TypeScript SDK with the gateway that the first argument names.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

export const saved = {};
const redirectUrl = "http://127.0.0.1:1/callback";
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "typescript", redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] },
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  redirectToAuthorization: (url) => void (saved.page = url),
};
export const newTransport = (options) => new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider, ...options });
export const newClient = () => new Client({ name: "typescript", version: "1" });

const first = newTransport();
await assert.rejects(newClient().connect(first), UnauthorizedError);
const load = () => fetch(saved.page, { redirect: "manual" });
let page = await load();
assert.match(await page.text(), /Waiting/);
console.log("waiting as", saved.client.client_id);
while ((page = await load()).status === 200) await setTimeout(100);
await first.finishAuth(new URL(page.headers.get("location")).searchParams.get("code"));
