import type { Feature } from '../../kernel/api/feature.ts';
import { operation } from '../../kernel/api/operation.ts';

const drillOperation = operation({
  name: 'drill',
  summary:
    'Provoke each guard in a scratch copy of the home, and show which fired. It calls no model. Exits 1 if one did not.',
  parameters: {
    guards: { help: 'Only these, by their names in the table.', position: 'words' },
    keep: { help: 'Leave the scratch folder, to look at.', type: 'flag' },
    disarm: { help: 'Switch the guards off in the copy first, to see the drill fail.', type: 'flag' },
  },
  owner: async (owner, input) => (await import('./drill.ts')).runDrill(owner, input),
});

/**
 * Gives the owner `selfsame drill`, which shows that the caps, the gate and the sandbox work in this home, on this
 * machine.
 */
export const drill: Feature = { name: 'drill', operations: [drillOperation] };
