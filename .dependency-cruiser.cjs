// Imports point down only. Folders on one line may import one another, as long as no cycle results.
const LAYERS = [
  ['cli/', 'mcp/', 'library/', 'index\\.ts'],
  ['features\\.ts'],
  ['telegram/', 'web/', 'simulate/', 'drill/'],
  ['commands/', 'chat/'],
  ['fleet/'],
  ['agenda/', 'night/', 'routines/', 'critic/', 'life/', 'keeper/', 'bifrost/', 'buds/', 'vault/'],
  ['schedule/'],
  ['owner/', 'memory/', 'walls/', 'ritual/', 'tasks/', 'connect/', 'import/', 'work/'],
  ['wake/'],
  ['engines/'],
  ['gate/', 'budget/', 'sandbox/', 'search/'],
  ['home/'],
];

const within = (layers) => `^src/(${layers.flat().join('|')})`;

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) => ({
      name: 'imports-point-down',
      severity: 'error',
      from: { path: within([layer]) },
      to: { path: within(LAYERS.slice(0, index + 1)) },
    })),
    { name: 'every-folder-has-a-layer', severity: 'error', from: {}, to: { path: '^src/', pathNot: within(LAYERS) } },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    { name: 'resolvable', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
