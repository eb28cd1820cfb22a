/* exported reactShapes */
/// <reference path="../contents.js" />
/// <reference path="../hidden.js" />
/// <reference path="../platform.js" />
/// <reference path="../shapes.js" />

/**
 * React's elements.
 * @param {FrameworkKit} kit
 * @returns {Framework}
 */
function reactShapes({ shapes: { hasOwn, isProxy, field }, content }) {
  const ELEMENT = Symbol.for("react.transitional.element");
  const ELEMENT_BEFORE_19 = Symbol.for("react.element");
  /** @type {Record<symbol, string>} */
  const BUILT_IN = { [Symbol.for("react.fragment")]: "Fragment", [Symbol.for("react.suspense")]: "Suspense", [Symbol.for("react.strict_mode")]: "StrictMode" };
  // memo() and forwardRef() may wrap each other.
  const MAX_WRAPPERS = 4;

  /** @type {(type: any) => string} */
  function nameOf(type) {
    for (let i = 0; i < MAX_WRAPPERS && type && !isProxy(type); i++) {
      if (typeof type === "string") return type;
      if (typeof type === "symbol") return BUILT_IN[type] ?? `${type.description}`;
      const name = field(type, "displayName") ?? field(type, "name");
      if (typeof name === "string" && name !== "") return name;
      type = field(type, "type") ?? field(type, "render");
    }
    return "Anonymous";
  }

  return {
    contentOf(value) {
      const mark = hasOwn(value, "$$typeof") && field(value, "$$typeof");
      if (mark !== ELEMENT && mark !== ELEMENT_BEFORE_19) return undefined;
      const element = content(`<${nameOf(field(value, "type"))}>`, "nested");
      if (field(value, "key") !== null) element.add("key", field(value, "key"));
      return element.add("props", field(value, "props"));
    },
  };
}
