// The builds that the oracle compares: each compiler for each target, plain and minified.
import { createRequire } from "node:module";
import path from "node:path";

/** Returns the builds by name. Each turns TypeScript into {code, map}, or throws if the compiler refuses. */
export function loadBuilds(tools) {
  const require = createRequire(path.join(tools, "package.json"));
  const [ts, swc, esbuild, babel, terser] = ["typescript", "@swc/core", "esbuild", "@babel/core", "terser"].map(require);

  // Babel takes engines in place of editions. These are the first with all of ES5, ES2016 and ES2022's classes.
  const engines = { es5: { ie: "11" }, es2016: { chrome: "52" }, es2022: { chrome: "94" } };
  const thenTerser = (compile) => {
    const plain = new Map();
    return (text, target, minify) => {
      if (!plain.has(target + text)) plain.set(target + text, compile(text, target));
      const { code, map } = plain.get(target + text);
      return minify ? terser.minify_sync(code, { toplevel: true, sourceMap: { content: map, includeSources: true } }) : { code, map };
    };
  };
  const compilers = {
    tsc: thenTerser((text, target) => {
      const compilerOptions = { target, sourceMap: true, inlineSources: true, downlevelIteration: true };
      const { outputText, sourceMapText } = ts.transpileModule(text, { fileName: "main.ts", compilerOptions });
      return { code: outputText, map: sourceMapText };
    }),
    babel: thenTerser((text, target) => {
      const presets = [[require("@babel/preset-env"), { targets: engines[target] }], require("@babel/preset-typescript")];
      const { code, map } = babel.transformSync(text, { filename: "main.ts", presets, sourceMaps: true, configFile: false, babelrc: false });
      return { code, map: JSON.stringify(map) };
    }),
    swc: (text, target, minify) => swc.transformSync(text, {
      filename: "main.ts", sourceMaps: true, swcrc: false, minify,
      jsc: { target, parser: { syntax: "typescript" }, minify: minify ? { compress: true, mangle: true, toplevel: true } : undefined },
    }),
    esbuild: (text, target, minify) =>
      esbuild.transform(text, { sourcefile: "main.ts", loader: "ts", format: "cjs", sourcemap: true, logLevel: "silent", target, minify }),
  };

  const builds = {};
  for (const [name, compile] of Object.entries(compilers)) {
    for (const target of Object.keys(engines)) {
      builds[`${name} ${target}`] = (text) => compile(text, target, false);
      builds[`${name} ${target} minified`] = (text) => compile(text, target, true);
    }
  }
  return { ts, builds };
}
