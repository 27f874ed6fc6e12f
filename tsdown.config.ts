import { defineConfig } from 'tsdown';

// What every command needs (commander, yaml, zod) is bundled, because loading it file by file costs more than the
// rest of a command. It is therefore in devDependencies. What only some commands need is loaded when they need it.
export default defineConfig({
  entry: { main: 'src/cli/main.ts' },
  platform: 'node',
  fixedExtension: false,
  dts: false,
  logLevel: 'warn',
  deps: { onlyBundle: ['commander', 'fastest-levenshtein', 'yaml', 'zod'] },
});
