// Runs in a Worker that has compiled probes, before its own code.
/* exported createRelay */

/**
 * Stands in for the binding, which cannot be added until the Worker's top level has run.
 * The helper gathers and thins out fast hits, so that little is kept here.
 */
function createRelay() {
  /** @type {string[] | undefined} */
  let kept = Object.setPrototypeOf([], null);
  /** @type {(payload: string) => void} */
  let binding;
  /** @param {string} payload */
  const relay = (payload) => {
    if (kept) kept[kept.length] = payload;
    else binding(payload);
  };
  /** @param {typeof binding} given */
  relay.connect = (given) => void (binding = given);
  relay.open = () => {
    const all = kept ?? [];
    kept = undefined;
    for (let i = 0; i < all.length; i++) binding(all[i]);
  };
  return relay;
}
