import { acp } from './acp/declaration.ts';
import { api } from './api/declaration.ts';
import { claude } from './claude/declaration.ts';
import { codex } from './codex/declaration.ts';
import { command } from './command/declaration.ts';
import type { EngineList } from './declared.ts';
import { demo } from './demo/declaration.ts';

/** Every kind of engine, in the order in which `init` offers them. The first is the default. */
export const ENGINES: EngineList = [claude, codex, acp, api, command, demo];
