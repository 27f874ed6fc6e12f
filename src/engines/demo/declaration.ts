import type { EngineDeclaration } from '../shared/declaration.ts';
import { demoDriver } from './engine.ts';

export const demo: EngineDeclaration = {
  kind: 'demo',
  offer: { label: 'Demo', hint: () => 'scripted and free, no model' },
  driver: demoDriver,
  idParts: () => [],
  noModel: { shown: 'scripted, no model' },
};
