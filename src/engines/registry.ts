import type { Home } from '../home/home.ts';
import type { EngineKind } from '../home/setting-table.ts';
import { claudeEngine } from './claude.ts';
import { commandEngine } from './command.ts';
import { demoEngine } from './demo.ts';
import type { Engine } from './engine.ts';

export const ENGINES: Record<EngineKind, Engine> = { claude: claudeEngine, command: commandEngine, demo: demoEngine };

export function engineOf(home: Home): Engine {
  return ENGINES[home.settings['engine.kind']];
}
