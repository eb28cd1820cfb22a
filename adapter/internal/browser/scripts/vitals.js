// Reads what the browser has recorded of a document's load.

/* global selectorOf, shorten */
/* exported measureLoad */

/**
 * Returns the entries of a type, some of which only an observer is given.
 * @param {string} type
 * @returns {any[]}
 */
function recorded(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/**
 * Returns the worst burst of layout shifts. A burst ends after a second without a shift, or after five in all.
 * @param {{startTime: number, value: number}[]} shifts
 */
function cumulativeShift(shifts) {
  let [worst, sum, first, last] = [0, 0, -Infinity, -Infinity];
  for (const { startTime, value } of shifts) {
    if (startTime - last >= 1000 || startTime - first >= 5000) [sum, first] = [0, startTime];
    [sum, last] = [sum + value, startTime];
    worst = Math.max(worst, sum);
  }
  return worst;
}

function measureLoad() {
  const named = (/** @type {Node | null | undefined} */ node) => {
    const element = node instanceof Element ? node : node?.parentElement;
    return element?.isConnected ? shorten(selectorOf(element), 200) : "";
  };
  const shifts = recorded("layout-shift").filter((shift) => !shift.hadRecentInput);
  const largest = recorded("largest-contentful-paint").at(-1);
  return {
    ttfb_ms: Math.ceil(recorded("navigation")[0]?.responseStart ?? 0),
    fcp_ms: Math.ceil(recorded("paint").find(({ name }) => name === "first-contentful-paint")?.startTime ?? 0),
    lcp_ms: Math.ceil(largest?.startTime ?? 0),
    lcp_element: named(largest?.element),
    cls: Math.round(cumulativeShift(shifts) * 1000) / 1000,
    shifted: named(shifts.toSorted((a, b) => b.value - a.value)[0]?.sources[0]?.node),
    long_tasks: recorded("longtask").map(({ startTime, duration }) => ({ start_ms: Math.round(startTime), duration_ms: duration })),
  };
}
