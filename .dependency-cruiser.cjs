// `npm run imports`. Type imports count like any other. docs/architecture.md describes the layers.

/** Highest first. A file may import from its own layer, and from those after it. */
const LAYERS = [
  '(main|index)\\.ts',
  'features\\.ts',
  'verify/',
  'app/',
  'channels/',
  'cluster/',
  'features/',
  'engines/',
  'kernel/',
  'base/',
];

/** The kernel's own folders, likewise. */
const KERNEL = ['wake', 'api', 'directives', 'sandbox', 'records', 'gate', 'budget', 'home', 'secrets', 'settings'].map(
  (name) => `kernel/${name}/`,
);

const within = (places) => `^src/(${places.join('|')})`;

const pointingDown = (name, places) =>
  places.slice(1).map((place, index) => ({
    name,
    from: { path: within([place]) },
    to: { path: within(places.slice(0, index + 1)) },
  }));

const rules = [
  ...pointingDown('imports-point-down', LAYERS),
  ...pointingDown('kernel-imports-point-down', KERNEL),
  { name: 'every-file-has-a-layer', from: {}, to: { path: '^src/', pathNot: within(LAYERS) } },
  { name: 'every-kernel-folder-has-a-place', from: {}, to: { path: '^src/kernel/', pathNot: within(KERNEL) } },
  { name: 'no-cycle-between-files', from: {}, to: { circular: true } },
  { name: 'no-cycle-between-folders', scope: 'folder', from: { path: '^src/' }, to: { circular: true } },
  // A folder's `paths.ts` is its right to write its records, so no other folder may have it.
  {
    name: 'paths-stay-in-their-folder',
    from: { path: '^(src/(?:kernel|[^/]+/[^/]+))/' },
    to: { path: '/paths\\.ts$', pathNot: '^$1/' },
  },
  { name: 'resolvable', from: {}, to: { couldNotResolve: true } },
];

module.exports = {
  forbidden: rules.map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
