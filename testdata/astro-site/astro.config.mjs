// The packages are linked in from elsewhere and shared, so no cache may go beside them.
export default { cacheDir: ".cache/astro", vite: { cacheDir: ".cache/vite" }, devToolbar: { enabled: false } };
