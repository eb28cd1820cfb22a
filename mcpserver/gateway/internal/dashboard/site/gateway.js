// Talks to the gateway with the owner's key.

import { toast } from "./toast.js";

const retryMs = 2000;
/** An answer that takes longer than this is worth a word. */
const slowMs = 2000;
/** The gateway sends something each second, or each four while a program is stuck. */
const silenceMs = 6000;

/** Moves the key out of the address bar, into storage that belongs to this tab and port alone. */
function key() {
  const given = new URLSearchParams(location.hash.slice(1)).get("key");
  if (given) {
    sessionStorage.setItem("key", given);
    history.replaceState(null, "", "/");
  }
  return sessionStorage.getItem("key") ?? "";
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
function send(path, options) {
  return fetch(path, { ...options, headers: { Authorization: `Bearer ${encodeURIComponent(key())}` } });
}

/**
 * Returns the body of the answer, or tells the owner why there is none. It does
 * not give up, since a gateway that wakes up still carries out what it was sent.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const slow = setTimeout(() => toast("The gateway has not answered yet. It will do this when it can.", false), slowMs);
  try {
    const response = await send(path, options);
    if (response.status === 401) return toast("Nothing was done: this page's link is no longer good.", false);
    const body = await response.json();
    return response.ok ? body : toast(body.on_page ?? body.message, false);
  } catch {
    toast("The gateway did not answer. Check that it is running.", false);
  } finally {
    clearTimeout(slow);
  }
}

/**
 * Sends an order, shows the answer, and reports whether it was carried out.
 * @param {{action: string} & Record<string, unknown>} body
 */
export async function order(body) {
  const answer = await request("/api/orders", { method: "POST", body: JSON.stringify(body) });
  if (answer) toast(answer.message, true);
  return Boolean(answer);
}

/**
 * Passes on each new state, and returns when the key is refused.
 * @param {(state: import("./state.js").State) => void} onState
 * @param {() => void} onLoss
 */
export async function watch(onState, onLoss) {
  // A socket that is refused does not say why, so a plain request goes first.
  for (;;) {
    const response = await send("/api/state", { method: "HEAD", signal: AbortSignal.timeout(silenceMs) }).catch(() => undefined);
    if (response?.status === 401) return;
    if (response) await listen(onState);
    onLoss();
    await new Promise((resolve) => setTimeout(resolve, retryMs));
  }
}

/**
 * Returns when the socket closes or falls silent.
 * @param {(state: import("./state.js").State) => void} onState
 */
function listen(onState) {
  return new Promise((resolve) => {
    const socket = new WebSocket(`ws://${location.host}/api/socket`, ["stepgate", key()]);
    const giveUp = () => {
      socket.onmessage = null;
      socket.close();
      resolve(undefined);
    };
    let timer = setTimeout(giveUp, silenceMs);
    socket.onclose = giveUp;
    socket.onmessage = ({ data }) => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, silenceMs);
      if (data) onState(JSON.parse(data));
    };
  });
}
