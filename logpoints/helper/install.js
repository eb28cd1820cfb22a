/* exported installHelper */
/* global createShapes, createHidden, createPlatform, createContents, createPreviews, createCaptures, createReports, createClocks */
/// <reference path="clocks.js" />
/// <reference path="contents.js" />
/// <reference path="hidden.js" />
/// <reference path="platform.js" />

/**
 * What the helper offers to other code of ours, as its `kit`.
 * @typedef {object} Kit
 * @property {ReturnType<typeof createShapes>} shapes
 * @property {ReturnType<typeof createHidden>} hidden
 * @property {ReturnType<typeof createContents>} contents
 * @property {ReturnType<typeof createPreviews>} previews
 * @property {ReturnType<typeof createCaptures>} captures
 * @property {ReturnType<typeof createReports>} reports
 * @property {(payload: string) => void} send Calls the binding.
 * @property {any} nodeRequire The `require` of Node's console, if there is one.
 */

/**
 * Defines the helper as a hidden global, and takes the binding out of the program's sight.
 * @param {any} scope The global object.
 * @param {string} name
 * @param {string} bindingName
 * @param {any} nodeRequire The `require` of Node's console, if there is one.
 * @param {((kit: Kit) => object)[]} extensions Each gives further members.
 * @param {((kit: FrameworkKit) => Framework)[]} frameworks
 * @returns {boolean} Whether the helper can tell a proxy, and so never runs a trap.
 */
function installHelper(scope, name, bindingName, nodeRequire, extensions, frameworks) {
  /** @type {(id: string) => any} A page's own `require` has no `extensions`, and must not be called. */
  const builtin = (id) => scope.process?.getBuiltinModule?.(id) ?? (nodeRequire?.extensions && nodeRequire(id));

  function findProxyTest() {
    try {
      const types = builtin("node:util/types");
      return typeof types?.isProxy === "function" ? types.isProxy : undefined;
    } catch {
      return undefined;
    }
  }

  // V8 gives a context its binding once only, so a second install takes it from the first.
  const first = scope[name];
  const send = scope[bindingName] ?? first?.kit.send ?? (() => {});
  delete scope[bindingName];
  // Compiled captures hold on to the first, and it may have given out a ticket. It stays unless this one could do more.
  if (first?.c || (first?.kit.send === send && !nodeRequire?.extensions)) return first.kit.shapes.seesProxies;

  const shapes = createShapes(findProxyTest());
  const hidden = createHidden(shapes);
  const contents = createContents(shapes, hidden, createPlatform(shapes, builtin), frameworks);
  const previews = createPreviews(shapes, contents);
  const captures = createCaptures(shapes, previews, contents);
  const reports = createReports(shapes, previews, captures, hidden, send);
  const kit = { shapes, hidden, contents, previews, captures, reports, send, nodeRequire };
  let helper = { ...reports, ...createClocks(scope, reports.now), kit };
  for (let i = 0; i < extensions.length; i++) helper = { ...helper, ...extensions[i](kit) };
  Object.defineProperty(scope, name, shapes.bare({ value: shapes.bare(helper), configurable: true }));
  return shapes.seesProxies;
}
