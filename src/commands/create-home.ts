import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasUnfinishedCommit } from '../home/commit.ts';
import { listFolder, lookAt, removeAll } from '../home/files.ts';
import { Home } from '../home/home.ts';
import { KEEPER_FILE, makeKey, parseKeeperRecord } from '../home/keeper.ts';
import { Refusal } from '../home/refusal.ts';
import { packageText, type Runtime } from '../home/runtime.ts';
import { parseSettings, SETTINGS_FILE } from '../home/settings.ts';
import { renderSettings, type SettingValues } from '../home/settings-edit.ts';
import { type Transaction, transactAsAnyone } from '../home/transaction.ts';
import { prepareFirstLife } from '../life/birth.ts';
import { PROMPT_FILES } from '../life/prompts.ts';
import { writeIndexes } from '../memory/indexes.ts';
import { fileDirective } from '../owner/directive-filing.ts';
import { emptySchedule, writeSchedule } from '../wake/schedule.ts';

const STARTER_FILES = { 'working.md': 'working.md', '.gitignore': 'gitignore' };
export const AGENT_FILES = { 'MEMORY.md': 'kernel.md', 'covenant.md': 'covenant.md' };
export const MEMORY_FILES = { 'MEMORY.md': 'kernel-memory.md' };
export const LIFE_FILES = { 'MEMORY.md': 'life/kernel.md', ...PROMPT_FILES };

/** Makes a new key, and records its holder as the keeper. */
export function becomeKeeper(tx: Transaction): number {
  const { home } = tx;
  const record = makeKey(home.state(), parseKeeperRecord(tx.text(KEEPER_FILE)), home.now());
  tx.write(KEEPER_FILE, `${JSON.stringify(record, null, 2)}\n`);
  return record.epoch;
}

/** A `.git` with no commit is what a killed `init` leaves, or the clone of an empty remote. */
export async function requireRoom(folder: string, runtime: Runtime): Promise<void> {
  for (let above = dirname(folder); above !== dirname(above); above = dirname(above)) {
    if (existsSync(join(above, KEEPER_FILE)))
      throw new Refusal(`${folder} is inside the home ${above}.`, 'Name a folder outside it.');
  }
  if (!existsSync(folder)) return;
  const home = new Home(realpathSync(folder), runtime);
  if (!lookAt(home.root)?.isDirectory()) throw new Refusal(`${folder} is a file.`, 'Name a new or empty folder.');
  if (hasUnfinishedCommit(home.repository) && home.findInState()) await transactAsAnyone(home, () => {});
  if (existsSync(home.path(SETTINGS_FILE)))
    throw new Refusal(`${folder} is a home already.`, 'See it with `selfsame status`.');
  const names = listFolder(folder).filter((name) => name !== '.DS_Store');
  const isUnborn = names.join() === '.git' && !(await home.repository.head().catch(() => undefined));
  if (names.length > 0 && !isUnborn) throw new Refusal(`${folder} is not empty.`, 'Name a new or empty folder.');
}

export async function createHome(
  folder: string,
  runtime: Runtime,
  settings: SettingValues,
  mission?: string,
  templates: Record<string, string> = AGENT_FILES,
): Promise<Home> {
  await requireRoom(folder, runtime);
  const made = mkdirSync(folder, { recursive: true });
  const home = new Home(realpathSync(folder), runtime);
  const hadGit = existsSync(home.repository.gitDir);
  try {
    await home.repository.git(['init', '--quiet', '--template=', '--object-format=sha1', '--initial-branch=main'], {
      env: { GIT_DIR: undefined },
    });
    await transactAsAnyone(home, async (tx) => {
      tx.write(SETTINGS_FILE, renderSettings(settings));
      for (const [path, template] of Object.entries({ ...templates, ...STARTER_FILES }))
        tx.write(path, packageText(`templates/${template}`));
      if (settings['life.enabled']) await prepareFirstLife(tx, parseSettings(renderSettings(settings)).values);
      if (mission) fileDirective(tx, { text: mission, standing: true });
      await writeIndexes(tx);
      writeSchedule(tx, emptySchedule());
      becomeKeeper(tx);
      await tx.commit('Begin');
    });
  } catch (error) {
    if (hasUnfinishedCommit(home.repository)) throw error;
    for (const path of [home.findInState(), !hadGit && home.repository.gitDir, made]) if (path) removeAll(path);
    throw error;
  }
  home.reload();
  return home;
}
