// Builds each framework's page twice: into out/dev as its development server
// compiles it, and into out/min for production. The runtimes are kept in chunks
// of their own, so that a component cannot learn their names from its own map.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { performCompilation, readConfiguration, formatDiagnostics } from "@angular/compiler-cli";
import linker from "@angular/compiler-cli/linker/babel";
import babel from "@babel/core";
import { svelte } from "@sveltejs/vite-plugin-svelte";
import vue from "@vitejs/plugin-vue";
import esbuild from "esbuild";
import * as vite from "vite";

const { rootNames, options } = readConfiguration("tsconfig.json");
const { diagnostics } = performCompilation({ rootNames, options });
if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));

// A second entry point makes esbuild move Angular into a chunk.
writeFileSync("out/ngc/runtime.js", 'export { bootstrapApplication } from "@angular/platform-browser";');

// Angular's own packages are compiled only partly. This finishes them, as its CLI does.
const linked = new Map();
const angularLinker = {
  name: "angular-linker",
  setup: (build) =>
    build.onLoad({ filter: /@angular.*\.mjs$/ }, ({ path }) => {
      if (!linked.has(path)) {
        const code = readFileSync(path, "utf8").replace(/^\/\/# sourceMappingURL.*/m, "");
        const options = { filename: path, configFile: false, compact: false, plugins: [[linker, { sourceMapping: false }]] };
        linked.set(path, code.includes("i0.ɵɵngDeclare") ? babel.transformSync(code, options).code : code);
      }
      return { contents: linked.get(path) };
    }),
};

const reactCompiler = {
  name: "react-compiler",
  enforce: "pre",
  transform: (code, id) =>
    id.endsWith("Cart.jsx")
      ? babel.transformAsync(code, { filename: id, sourceMaps: true, parserOpts: { plugins: ["jsx"] }, plugins: ["babel-plugin-react-compiler"] })
      : null,
};

for (const [folder, mode] of [["out/dev", "development"], ["out/min", "production"]]) {
  const dev = mode === "development";
  process.env.NODE_ENV = mode;
  const build = (input, ...plugins) =>
    vite.build({
      mode, plugins, configFile: false, logLevel: "error",
      build: {
        outDir: folder, emptyOutDir: false, sourcemap: true, minify: !dev,
        rolldownOptions: {
          input,
          output: { entryFileNames: "[name].js", codeSplitting: { groups: [{ name: "runtime", test: /node_modules/ }] } },
        },
      },
    });
  await build({ svelte: "src/svelte.js" }, svelte({ configFile: false, onwarn() {} }));
  // The option keeps the template apart from the script, as the development server does.
  await build({ vue: "src/vue.js" }, vue({ features: { prodDevtools: dev } }));
  await build({ react: "src/react.jsx" });
  await build({ "react-compiler": "src/react.jsx" }, reactCompiler);
  await esbuild.build({
    entryPoints: ["out/ngc/angular.js", "out/ngc/runtime.js"], outdir: folder, plugins: [angularLinker],
    bundle: true, splitting: true, format: "esm", sourcemap: true, minify: !dev,
  });

  for (const page of ["svelte", "vue", "react", "react-compiler", "angular"]) {
    writeFileSync(`${folder}/${page}.html`, `<!doctype html><body><script type="module" src="${page}.js"></script>`);
  }
  // Each test copies the build, and none stops in a runtime.
  for (const file of readdirSync(folder, { recursive: true })) {
    if (/(runtime|chunk)-.*\.map$/.test(file)) rmSync(`${folder}/${file}`);
  }
}
