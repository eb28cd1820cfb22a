let ticks: number = 0;

setInterval(() => {
  ticks++; // @tick
  if (ticks % 10 === 0) console.log("ticks", ticks, Object.getOwnPropertyNames(globalThis).filter((name) => name.includes("stepgate")).length + " of ours");
}, 10);
