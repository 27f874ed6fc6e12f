import { defineConfig } from 'tsdown';

// What every command needs (commander, yaml, zod) is bundled, because loading it file by file costs more than the
// rest of a command. It is therefore in devDependencies. What only some commands need is loaded when they need it.
export default defineConfig({
  entry: { main: 'src/cli/main.ts', relay: 'src/sandbox/relay.ts', 'model-worker': 'src/search/model-worker.ts' },
  platform: 'node',
  // Node's loader for ES modules would add a third to the time that it takes to start.
  format: 'cjs',
  checks: { legacyCjs: false },
  // This build of yaml is made of ES modules, so that the unused half can be dropped.
  alias: { yaml: `${import.meta.dirname}/node_modules/yaml/browser/index.js` },
  dts: false,
  deps: { onlyBundle: ['commander', 'fastest-levenshtein', 'porter2', 'yaml', 'zod'] },
});
