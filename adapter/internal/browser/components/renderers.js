// Runs in the page's own world, where V8 stops it at any side effect.

/* exported renderers */

/**
 * A component, and what its framework keeps of the place where it renders.
 * @typedef {object} Renderer
 * @property {unknown} name
 * @property {unknown} [code] The function that renders.
 * @property {unknown} [error] Was made at the place.
 * @property {unknown} [file]
 * @property {unknown} [line] From 1.
 */

/**
 * Lists the component that rendered an element, then the one that rendered that, and so on.
 * @this {any} The element.
 * @param {number} limit
 */
function renderers(limit) {
  /** @type {Renderer[]} */
  const found = [];
  // A library such as a chart's makes elements of its own inside a component's.
  for (let element = this; element && found.length === 0; element = element.parentElement) {
    const fiberKey = Object.keys(element).find((key) => key.startsWith("__reactFiber$"));
    for (let fiber = fiberKey && element[fiberKey]; fiber && found.length < limit; ) {
      // A production build keeps only what an element lies in, and not what made it.
      const owner = "_debugOwner" in fiber ? fiber._debugOwner : (fiber.owner ?? fiber.return);
      const type = owner?.type?.render ?? owner?.type;
      const name = owner?.type?.displayName ?? (typeof type === "function" ? type.name : owner?.name);
      const { fileName: file, lineNumber: line } = fiber._debugSource ?? {};
      if (typeof name === "string") found.push({ name, code: type, error: fiber._debugStack ?? fiber.debugStack, file, line });
      fiber = owner;
    }

    // A slot's content lies in one component, and is rendered by another.
    for (let vue = element.__vnode?.ctx ?? element.__vueParentComponent; vue && found.length < limit; vue = vue.vnode.ctx ?? vue.parent) {
      found.push({ name: vue.type.name ?? vue.type.__name, code: vue.render ?? vue.type, file: vue.type.__file });
    }

    const svelte = element.__svelte_meta;
    // Svelte 4, which also gives an offset, counts lines from 0.
    if (svelte?.loc) found.push({ name: "", file: svelte.loc.file, line: svelte.loc.line + ("char" in svelte.loc ? 1 : 0) });
    for (let outer = svelte?.parent; outer && found.length < limit; outer = outer.parent) {
      if (outer.type === "component") found.push({ name: "", file: outer.file, line: outer.line });
    }
  }
  return found;
}
