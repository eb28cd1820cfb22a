// Compiles the components that standard input lists as {name, text, how}, and writes for each
// [{code, map}, the same minified]. The argument is the folder that has node_modules.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const require = createRequire(path.join(process.argv[2], "package.json"));

function svelte(name, text, how) {
  const { compile, compileModule } = require("svelte/compiler");
  const { js } = (name.endsWith(".js") ? compileModule : compile)(text, { filename: name, dev: how === "dev", generate: how === "server" ? "server" : "client" });
  return { code: js.code, map: { ...js.map, sourcesContent: [text] } };
}

function vue(name, text) {
  const { parse, compileScript } = require("vue/compiler-sfc");
  const { content, map } = compileScript(parse(text, { filename: name }).descriptor, { id: name, inlineTemplate: true });
  return { code: content, map };
}

function react(name, text, how) {
  const plugins = how === "plain" ? [] : [[require("babel-plugin-react-compiler"), { environment: { enableResetCacheOnSourceFileChanges: how === "dev" } }]];
  const { code, map } = require("@babel/core").transformSync(text, { filename: name, sourceMaps: true, configFile: false, plugins, presets: [require("@babel/preset-typescript")] });
  return { code, map };
}

const built = [];
for (const { name, text, how } of JSON.parse(readFileSync(0, "utf8"))) {
  const plain = (name.includes(".svelte") ? svelte : name.endsWith(".vue") ? vue : react)(name, text, how);
  const minified = await require("terser").minify(plain.code, { module: true, compress: false, sourceMap: { content: plain.map, includeSources: true, asObject: true } });
  built.push([plain, { code: minified.code, map: minified.map }]);
}
process.stdout.write(JSON.stringify(built));
