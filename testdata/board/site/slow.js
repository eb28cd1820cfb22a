function rankCards() { // @rank
  for (const until = Date.now() + 300; Date.now() < until; );
}

// Together these take as long, but none is a long task.
function tidy(left) {
  for (const until = Date.now() + 2; Date.now() < until; );
  if (left > 0) setTimeout(tidy, 0, left - 1);
}

new PerformanceObserver(async () => {
  await (await fetch("/api/cards")).text();
  rankCards();
  document.body.prepend(Object.assign(document.createElement("div"), { style: "height: 200px" }));
  tidy(150);
}).observe({ type: "largest-contentful-paint", buffered: true });
