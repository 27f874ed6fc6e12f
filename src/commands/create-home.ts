import { plantSeed } from '../buds/seed.ts';
import { becomeKeeper, createRepository } from '../home/creation.ts';
import type { Home } from '../home/home.ts';
import { packageText, type Runtime } from '../home/runtime.ts';
import { parseSettings, SETTINGS_FILE } from '../home/settings.ts';
import { renderSettings, type SettingValues } from '../home/settings-edit.ts';
import { prepareFirstLife } from '../life/birth.ts';
import { PROMPT_FILES } from '../life/prompts.ts';
import { writeIndexes } from '../memory/indexes.ts';
import { fileDirective } from '../owner/directive-filing.ts';
import { emptySchedule, writeSchedule } from '../wake/schedule.ts';

const STARTER_FILES = { 'working.md': 'working.md', '.gitignore': 'gitignore' };
const AGENT_FILES = { 'MEMORY.md': 'kernel.md', 'covenant.md': 'covenant.md' };
export const MEMORY_FILES = { 'MEMORY.md': 'kernel-memory.md' };
export const LIFE_FILES = { 'MEMORY.md': 'life/kernel.md', ...PROMPT_FILES };

export function createHome(
  folder: string,
  runtime: Runtime,
  settings: SettingValues,
  mission?: string,
  templates: Record<string, string> = AGENT_FILES,
  seed?: string,
): Promise<Home> {
  return createRepository(folder, runtime, async (tx) => {
    tx.write(SETTINGS_FILE, renderSettings(settings));
    for (const [path, template] of Object.entries({ ...templates, ...STARTER_FILES }))
      tx.write(path, packageText(`templates/${template}`));
    if (settings['life.enabled']) await prepareFirstLife(tx, parseSettings(renderSettings(settings)).values);
    if (seed) plantSeed(tx, seed);
    if (mission) fileDirective(tx, { text: mission, standing: true });
    await writeIndexes(tx);
    writeSchedule(tx, emptySchedule());
    becomeKeeper(tx);
    await tx.commit('Begin');
  });
}
