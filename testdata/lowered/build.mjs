// Builds src for old targets with each compiler, into a folder of out.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import babel from "@babel/core";
import swc from "@swc/core";
import esbuild from "esbuild";
import ts from "typescript";

// tsc complains of a private field for ES5, and compiles it all the same.
for (const target of ["ES5", "ES2016"]) {
  const options = { target: ts.ScriptTarget[target], module: ts.ModuleKind.CommonJS, sourceMap: true, noLib: true, types: [], outDir: `out/tsc-${target.toLowerCase()}` };
  ts.createProgram(["src/main.ts"], options).emit();
}

await esbuild.build({ entryPoints: ["src/main.ts"], bundle: true, platform: "node", sourcemap: true, target: "es2016", outdir: "out/esbuild-es2016" });

const withBabel = (targets) => (text, names) => {
  const presets = [["@babel/preset-env", { targets, modules: "commonjs" }], "@babel/preset-typescript"];
  const { code, map } = babel.transformSync(text, { ...names, sourceMaps: true, presets });
  return { code, map: JSON.stringify(map) };
};
const withSwc = (target) => (text, names) =>
  swc.transformSync(text, { ...names, sourceMaps: true, module: { type: "commonjs" }, jsc: { target, parser: { syntax: "typescript" } } });

const compilers = { "babel-es5": withBabel({ ie: "11" }), "babel-es2016": withBabel({ chrome: "52" }), "swc-es5": withSwc("es5"), "swc-es2016": withSwc("es2016") };
for (const [folder, compile] of Object.entries(compilers)) {
  mkdirSync(`out/${folder}`);
  for (const name of ["main", "levels"]) {
    const filename = `src/${name}.ts`;
    const { code, map } = compile(readFileSync(filename, "utf8"), { filename, sourceFileName: `../../${filename}` });
    writeFileSync(`out/${folder}/${name}.js`, `${code}\n//# sourceMappingURL=${name}.js.map`);
    writeFileSync(`out/${folder}/${name}.js.map`, map);
  }
}
