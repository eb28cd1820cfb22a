/* exported installHelper */
/* global createShapes, createPreviews, createCaptures, createReports, createClocks */
/// <reference path="clocks.js" />

/**
 * What the helper offers to other code of ours, as its `kit`.
 * @typedef {object} Kit
 * @property {ReturnType<typeof createShapes>} shapes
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
 * @returns {boolean} Whether the helper can tell a proxy, and so never runs a trap.
 */
function installHelper(scope, name, bindingName, nodeRequire, extensions) {
  function findProxyTest() {
    try {
      // A page's own `require` has no `extensions`, and must not be called.
      const types = scope.process?.getBuiltinModule?.("node:util/types") ?? (nodeRequire?.extensions && nodeRequire("node:util/types"));
      return typeof types?.isProxy === "function" ? types.isProxy : undefined;
    } catch {
      return undefined;
    }
  }

  // V8 gives a context its binding once only, so a second install takes it from the first.
  const send = scope[bindingName] ?? scope[name]?.kit.send ?? (() => {});
  delete scope[bindingName];

  const shapes = createShapes(findProxyTest());
  const previews = createPreviews(shapes);
  const captures = createCaptures(shapes, previews);
  const reports = createReports(shapes, previews, captures, send);
  const kit = { shapes, previews, captures, reports, send, nodeRequire };
  let helper = { ...reports, ...createClocks(scope, reports.now), kit };
  for (let i = 0; i < extensions.length; i++) helper = { ...helper, ...extensions[i](kit) };
  Object.defineProperty(scope, name, shapes.bare({ value: shapes.bare(helper), configurable: true }));
  return shapes.seesProxies;
}
