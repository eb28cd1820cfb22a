/* exported followEnvironment */

/**
 * Finds the writes to Node's `process.env`, which takes no setters, and which a proxy would keep from being
 * cloned. A write follows a read of the property `env`, so the variables are compared at each such
 * read, and once the code that made it has run.
 *
 * @param {Kit} kit
 * @param {ReturnType<typeof createSites>} sites
 * @param {Record<string, string | undefined>} env
 * @param {string | undefined} only The one variable that counts.
 * @param {(key: string, old: unknown, value: unknown, stacks: string[]) => void} changed The stacks are those of the latest reads, newest first.
 */
function followEnvironment({ shapes: { bare, hasOwn }, reports: { now } }, { placesBelow }, env, only, changed) {
  const { keys } = Object;
  // In `process.env.A = f()`, f may read others before A is written.
  const MAX_STACKS = 6;
  const MAX_FRAMES = 10;
  // A look takes tens of µs. So many are allowed at once, and then one in each millisecond.
  const BURST = 2000;

  /** @type {string[]} */
  let stacks = bare([]);
  let known = snapshot();
  let credit = BURST;
  let creditedAt = now();
  let waiting = false;
  let looking = false;
  let ended = false;

  function snapshot() {
    /** @type {Record<string, unknown>} */
    const variables = bare({});
    const names = only === undefined ? keys(env) : hasOwn(env, only) ? [only] : [];
    for (let i = 0; i < names.length; i++) variables[names[i]] = env[names[i]];
    return variables;
  }

  function compare() {
    const before = known;
    known = snapshot();
    for (const key in before) if (known[key] !== before[key]) changed(key, before[key], known[key], stacks);
    for (const key in known) if (!(key in before)) changed(key, undefined, known[key], stacks);
  }

  /** Whatever changes after this has no known place. */
  function settle() {
    if (stacks.length > 0) compare();
    stacks = bare([]);
  }

  async function settleSoon() {
    waiting = true;
    await 0;
    waiting = false;
    try {
      if (!ended) settle();
    } catch {
      // The program must get no rejection of ours.
    }
  }

  function mayLook() {
    if (credit <= 0) {
      const time = now();
      credit = time - creditedAt > BURST ? BURST : time - creditedAt;
      creditedAt = time;
    }
    return credit-- > 0;
  }

  return {
    /** @type {(getter: Function) => void} */
    read(getter) {
      if (looking) return;
      looking = true;
      try {
        if (!mayLook()) return settle();
        const stack = placesBelow(getter, 0, MAX_FRAMES, true);
        if (!stack) return;
        compare();
        const earlier = stacks;
        stacks = bare([stack]);
        for (let i = 0; i < earlier.length && stacks.length < MAX_STACKS; i++) if (earlier[i] !== stack) stacks[stacks.length] = earlier[i];
        if (!waiting) void settleSoon();
      } finally {
        looking = false;
      }
    },
    end() {
      ended = true;
      compare();
    },
  };
}
