import { ENGINE_SOURCE } from '../kernel/api/engine.ts';
import type { Feature } from '../kernel/api/feature.ts';
import { OBEYED_PATHS } from '../kernel/gate/obeyed.ts';
import { FOOTPRINTS } from '../kernel/sandbox/footprints.ts';
import { DECLARED_ENGINES, type EngineList } from './declared.ts';
import { ENGINES } from './list.ts';
import { obeyedByEngines } from './obeyed.ts';
import { enginesFor } from './registry.ts';
import { engineSecrets } from './secrets.ts';
import { engineSettings } from './settings.ts';

/** The feature through which the kernel learns of these engines. */
export function enginesFeature(declarations: EngineList): Feature {
  return {
    name: 'engines',
    paths: { instructionNames: declarations.flatMap(({ obeyedFiles = [] }) => obeyedFiles) },
    secrets: engineSecrets(declarations),
    settings: engineSettings(declarations),
    provides: [
      OBEYED_PATHS.provide(obeyedByEngines),
      ENGINE_SOURCE.provide(enginesFor),
      ...declarations.map((declaration) => DECLARED_ENGINES.provide(declaration)),
      ...declarations.map(({ footprint = {} }) => FOOTPRINTS.provide(footprint)),
    ],
  };
}

export const engines = enginesFeature(ENGINES);
