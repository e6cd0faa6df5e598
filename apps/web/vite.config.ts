import tailwindcss from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';

/** The page hands the diff viewer's worker each grammar that it needs, which saves shipping all of them twice. */
function withoutGrammars(): Plugin {
  const empty = '\0no-grammars';
  return {
    name: 'without-grammars',
    enforce: 'pre',
    resolveId: (id) => (id === 'shiki/langs' ? empty : null),
    load: (id) => (id === empty ? 'export const bundledLanguages = {};' : null),
  };
}

export default defineConfig({
  plugins: [react(), tailwindcss()],
  worker: { format: 'es', plugins: () => [withoutGrammars()] },
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    // The content security policy allows no data: fonts.
    assetsInlineLimit: 0,
    // The large chunks are grammars, which load only for a diff in their language.
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    // One file for the first load, in place of one for each module that a later page shares.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: 'app', tags: ['$initial'] }] } } },
  },
});
