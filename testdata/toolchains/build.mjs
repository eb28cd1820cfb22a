// Builds src with each compiler and bundler, into a folder of out.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { promisify } from "node:util";
import babel from "@babel/core";
import terser from "@rollup/plugin-terser";
import swc from "@swc/core";
import esbuild from "esbuild";
import { rollup } from "rollup";
import * as vite from "vite";
import webpack from "webpack";

const require = createRequire(import.meta.url);

function tsc(compiler, outDir, ...flags) {
  const bin = path.join(path.dirname(require.resolve(`${compiler}/package.json`)), "bin/tsc");
  execFileSync(process.execPath, [bin, "--rootDir", "src", "--outDir", outDir, ...flags], { stdio: "inherit" });
}
tsc("typescript", "out/tsc-cjs", "--sourceMap");
tsc("typescript", "out/tsc-inline", "--inlineSourceMap", "--inlineSources");
tsc("typescript", "out/tsc-esm", "--sourceMap", "--module", "es2022");
writeFileSync("out/tsc-esm/package.json", '{ "type": "module" }');
tsc("typescript7", "out/tsc-native", "--sourceMap");

const bundle = { entryPoints: ["src/main.ts"], bundle: true, platform: "node", sourcemap: true };
await esbuild.build({ ...bundle, outdir: "out/esbuild" });
await esbuild.build({ ...bundle, outdir: "out/esbuild-minified", minify: true });

mkdirSync("out/swc");
for (const name of ["main", "price", "rates"]) {
  const { code, map } = await swc.transformFile(`src/${name}.ts`, {
    jsc: { parser: { syntax: "typescript" }, target: "es2022" },
    module: { type: "commonjs" },
    sourceMaps: true,
    sourceFileName: `../../src/${name}.ts`,
  });
  writeFileSync(`out/swc/${name}.js`, `${code}\n//# sourceMappingURL=${name}.js.map`);
  writeFileSync(`out/swc/${name}.js.map`, map);
}

mkdirSync("out/babel");
for (const name of ["main", "price", "rates"]) {
  const { code, map } = babel.transformFileSync(`src/${name}.ts`, {
    presets: [["@babel/preset-env", { targets: { ie: "11" }, modules: "commonjs" }], "@babel/preset-typescript"],
    sourceMaps: true,
    sourceFileName: `../../src/${name}.ts`,
  });
  writeFileSync(`out/babel/${name}.js`, `${code}\n//# sourceMappingURL=${name}.js.map`);
  writeFileSync(`out/babel/${name}.js.map`, JSON.stringify(map));
}

// Rollup does not read tsc's maps, so its own map leads only as far as tsc's output.
const rolled = await rollup({ input: "out/tsc-esm/main.js", plugins: [terser()] });
await rolled.write({ file: "out/rollup/main.mjs", sourcemap: true });

await vite.build({ logLevel: "warn" });

for (const devtool of ["source-map", "eval-source-map"]) {
  const stats = await promisify(webpack)({
    mode: "development",
    devtool,
    entry: "./src/main.ts",
    output: { path: path.resolve("out/webpack-" + devtool) },
    resolve: { extensionAlias: { ".js": [".ts"] } },
    module: { rules: [{ test: /\.ts$/, loader: path.resolve("loader.cjs") }] },
  });
  if (stats.hasErrors()) throw new Error(stats.toString());
  writeFileSync(`out/webpack-${devtool}/index.html`, '<!doctype html><script src="main.js"></script>');
}
