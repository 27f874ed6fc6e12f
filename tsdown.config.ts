import { defineConfig } from 'tsdown';
import { notices } from './scripts/notices.ts';

export default defineConfig([
  {
    // The command line, the library, and the programs that run in a process or a thread of their own.
    entry: {
      main: 'src/cli/main.ts',
      index: 'src/index.ts',
      relay: 'src/sandbox/relay.ts',
      'api-loop': 'src/engines/api-loop/main.ts',
      'model-worker': 'src/search/model-worker.ts',
      'reading-worker': 'src/search/reading-worker.ts',
    },
    platform: 'node',
    // No package is copied in, so `npm audit` sees all that runs.
    deps: { onlyBundle: [] },
    dts: { entry: 'src/index.ts' },
    suppressWarnings: ['TypeScript Go is experimental'],
  },
  {
    entry: { page: 'src/web/page/main.tsx' },
    outDir: 'dist/page',
    platform: 'browser',
    tsconfig: 'src/web/page/tsconfig.json',
    dts: false,
    minify: true,
    plugins: [notices(`${import.meta.dirname}/dist/THIRD-PARTY-NOTICES.txt`)],
    deps: { onlyBundle: false },
    copy: ['src/web/page/{index.html,icon.svg,*.css}', 'node_modules/uplot/dist/uPlot.min.css'],
  },
]);
