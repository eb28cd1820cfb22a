/* exported angularShapes */
/// <reference path="../contents.js" />
/// <reference path="../hidden.js" />
/// <reference path="../platform.js" />
/// <reference path="../shapes.js" />

/**
 * Angular's signals: functions that keep their node under a symbol.
 * @param {FrameworkKit} kit
 * @returns {Framework}
 */
function angularShapes({ shapes: { field, climb }, content, cell }) {
  const { getOwnPropertySymbols } = Object;
  const MAX_DEPENDENCIES = 200;

  /** @type {(node: object, key: string) => any} A node inherits what it has not set. */
  const read = (node, key) => climb(node, (link) => field(link, key));

  /** @type {(node: object, room: {left: number}) => boolean} A computed that nothing watches is not told of changes, so versions are compared. */
  function isStale(node, room) {
    /** @type {(producer: object, seen: unknown) => boolean} */
    const changed = (producer, seen) => room.left-- <= 0 || read(producer, "version") !== seen || isStale(producer, room);
    if (read(node, "dirty")) return true;
    for (let link = read(node, "producers"); link; link = field(link, "nextProducer")) {
      if (changed(field(link, "producer"), field(link, "lastReadVersion"))) return true;
    }
    // Before version 20 they are in two arrays.
    const producers = read(node, "producerNode") ?? [];
    for (let i = 0; i < producers.length; i++) if (changed(producers[i], read(node, "producerLastReadVersion")[i])) return true;
    return false;
  }

  /** @type {(value: object) => object | undefined} */
  function nodeOf(value) {
    const symbols = typeof value === "function" ? getOwnPropertySymbols(value) : undefined;
    for (let i = 0; symbols && i < symbols.length; i++) {
      const node = symbols[i].description === "SIGNAL" ? field(value, symbols[i]) : undefined;
      if (typeof node === "object" && node !== null && typeof read(node, "version") === "number") return node;
    }
    return undefined;
  }

  return {
    storeOf(value) {
      const node = nodeOf(value);
      return node && read(node, "computation") === undefined ? { object: node, key: "value", suffix: "()" } : undefined;
    },
    contentOf(value) {
      const node = nodeOf(value);
      if (node === undefined) return undefined;
      const held = read(node, "value");
      if (read(node, "computation") === undefined) return cell("Signal", held);
      const mark = typeof held === "symbol" ? held.description : "";
      if (mark === "ERRORED") return content("Computed", "nested").add("threw", read(node, "error"));
      return cell("Computed", held, mark === "UNSET" || mark === "COMPUTING" ? "unset" : isStale(node, { left: MAX_DEPENDENCIES }) ? "stale" : "current");
    },
  };
}
