import { defineConfig } from "vite";

// The binary embeds these three files by name, so they carry no hash.
export default defineConfig({
  build: {
    outDir: "../crates/flatmill-page/page",
    emptyOutDir: true,
    modulePreload: false,
    // The script holds CodeMirror and Preact, whose licences must go with it.
    license: { fileName: "LICENSES.md" },
    chunkSizeWarningLimit: 1000,
    rolldownOptions: { output: { entryFileNames: "page.js", assetFileNames: "page[extname]" } },
  },
});
