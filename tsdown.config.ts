import { defineConfig } from 'tsdown';
import { notices } from './scripts/notices.ts';

/** The command line, the library, and the programs that run in a process or a thread of their own. */
const ENTRIES = {
  main: 'src/main.ts',
  index: 'src/index.ts',
  relay: 'src/kernel/sandbox/relay.ts',
  'api-loop': 'src/engines/api/loop/main.ts',
  'model-worker': 'src/features/search/model-worker.ts',
  'reading-worker': 'src/features/search/reading-worker.ts',
};

export default defineConfig([
  {
    entry: ENTRIES,
    // No package is copied in, so `npm audit` sees all that runs.
    deps: { onlyBundle: [] },
    dts: { entry: ENTRIES.index },
    suppressWarnings: ['TypeScript Go is experimental'],
  },
  {
    entry: { page: 'src/app/web/page/main.tsx' },
    outDir: 'dist/page',
    platform: 'browser',
    tsconfig: 'src/app/web/page/tsconfig.json',
    dts: false,
    minify: true,
    plugins: [notices(`${import.meta.dirname}/dist/THIRD-PARTY-NOTICES.txt`)],
    deps: { onlyBundle: false },
    copy: ['src/app/web/page/{index.html,icon.svg,*.css}', 'node_modules/uplot/dist/uPlot.min.css'],
  },
]);
