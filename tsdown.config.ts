import { defineConfig, type UserConfig } from 'tsdown';
import { notices } from './scripts/notices.ts';

const licences = notices(`${import.meta.dirname}/dist/THIRD-PARTY-NOTICES.txt`);

/** Loading this module takes a tenth of a short command's time, and most commands never call it. */
const lazyCrypto = {
  name: 'lazy-crypto',
  renderChunk: (code: string) =>
    code.replaceAll(
      'require("node:crypto")',
      'new Proxy({}, { get: (_, name) => process.getBuiltinModule("node:crypto")[name] })',
    ),
};

/** One character outside ASCII makes Node decode a bundle slowly, and keep it at twice the size. */
const asciiOnly = {
  name: 'ascii-only',
  generateBundle(_options: unknown, bundle: Record<string, { type: string; code?: string }>) {
    const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    for (const file of Object.values(bundle)) if (file.code) file.code = file.code.replace(/[\u0080-\uffff]/g, escaped);
  },
};

// What every command needs (commander, yaml, zod) is bundled, because loading it file by file costs more than the
// rest of a command. It is therefore in devDependencies. What only some commands need is loaded when they need it.
const bundle = {
  platform: 'node',
  // This build of yaml is made of ES modules, so that the unused half can be dropped.
  alias: { yaml: `${import.meta.dirname}/node_modules/yaml/browser/index.js` },
  dts: false,
  deps: {
    onlyBundle: [
      '@exodus/bytes',
      '@hono/node-server',
      'chrono-node',
      'commander',
      'croner',
      'fastest-levenshtein',
      'hono',
      'porter2',
      'undici',
      'yaml',
      'zod',
    ],
  },
  outputOptions: { comments: false },
  plugins: [licences],
} satisfies UserConfig;

// Node's loader for ES modules would add a third to the time that a command takes to start.
const command = {
  ...bundle,
  format: 'cjs',
  checks: { legacyCjs: false },
  plugins: [lazyCrypto, asciiOnly, licences],
} satisfies UserConfig;

export default defineConfig([
  {
    ...command,
    entry: { main: 'src/cli/main.ts', relay: 'src/sandbox/relay.ts', 'model-worker': 'src/search/model-worker.ts' },
  },
  { ...command, entry: { search: 'src/cli/search-main.ts' }, treeshake: { moduleSideEffects: false } },
  { ...command, entry: { ready: 'src/cli/ready-main.ts' }, treeshake: { moduleSideEffects: false } },
  { ...command, entry: { 'fetch-dispatcher': 'src/sandbox/fetch-dispatcher.ts' }, target: 'node18' },
  { ...command, entry: { 'reading-worker': 'src/search/reading-worker.ts' } },
  { ...bundle, entry: { 'api-loop': 'src/engines/api-loop/main.ts' }, format: 'esm' },
  {
    ...bundle,
    entry: { index: 'src/index.ts' },
    format: 'esm',
    dts: true,
    suppressWarnings: ['TypeScript Go is experimental'],
  },
  {
    entry: { page: 'src/web/page/main.tsx' },
    outDir: 'dist/page',
    platform: 'browser',
    tsconfig: 'src/web/page/tsconfig.json',
    dts: false,
    minify: true,
    plugins: [licences],
    deps: { onlyBundle: false },
    copy: ['src/web/page/{index.html,icon.svg,*.css}', 'node_modules/uplot/dist/uPlot.min.css'],
  },
]);
