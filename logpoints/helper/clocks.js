/* exported createClocks */

/**
 * Clocks for the loops in a user's expression. A loop makes one as it starts,
 * calls it before each turn, and ends when that gives true.
 * @param {any} scope The global object.
 * @param {() => number} now Milliseconds, or 0 if the program has faked the time.
 */
function createClocks(scope, now) {
  // While turns are quick, the time is read only once in this many.
  const STRIDE = 32;
  // Without a real clock, this many turns count as a millisecond.
  const TURNS_PER_MS = 100000;
  /** @type {Record<number, boolean>} */
  const stopped = Object.setPrototypeOf({}, null);
  let pauses = 0;

  /**
   * Time at a breakpoint does not count. With `suspends`, the count also starts anew whenever the event loop turns.
   * @type {(limitMs: number, suspends: boolean) => () => boolean}
   */
  function loopClock(limitMs, suspends) {
    let turns = 0;
    let nextRead = 0;
    let started = 0;
    let last = 0;
    let countingSincePause = -1;
    const restart = () => void (countingSincePause = -1);
    return () => {
      if (++turns < nextRead) return false;
      const time = now() || turns / TURNS_PER_MS;
      if (countingSincePause !== pauses) {
        countingSincePause = pauses;
        started = time;
        if (suspends && typeof scope.setTimeout === "function") scope.setTimeout(restart, 0);
      }
      nextRead = turns + (time === last && turns > STRIDE ? STRIDE : 1);
      last = time;
      return time - started > limitMs;
    };
  }

  return {
    loopClock,
    /** @type {(limitMs: number, id: number) => () => boolean} Once a condition has been late, all its loops are. */
    conditionClock(limitMs, id) {
      const isLate = loopClock(limitMs, false);
      return () => (stopped[id] ||= isLate());
    },
    /** Notes that the program is about to resume from a pause. */
    resuming: () => void pauses++,
  };
}
