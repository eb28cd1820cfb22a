import { svelte } from "@sveltejs/vite-plugin-svelte";

export default {
  plugins: [svelte({ configFile: false, onwarn() {} })],
  // Found late, a dependency would make Vite reload the page.
  optimizeDeps: { entries: [], include: ["svelte", "svelte/store"] },
};
