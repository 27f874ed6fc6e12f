// The prompts for a day and a dream, which the experimenter may replace in the home's life/ folder.

import { packageText } from '../../base/system/package.ts';
import { KB, overLimit } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Section } from '../../kernel/api/section.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import type { Home } from '../../kernel/home/home.ts';
import { foldPath } from '../../kernel/home/places.ts';
import { currentLife, isLifeOn } from './record.ts';

const PROMPT_BYTES = 32 * KB;

type PromptName = 'day' | 'dream';

/** Paths in a home, and in the package's templates. */
export const PROMPT_FILES = { 'life/day.md': 'life/day.md', 'life/dream.md': 'life/dream.md' };

/** Loads a prompt. One that is too long is refused and never cut, so no day is lived on part of it. */
export function loadPrompt(home: Home, name: PromptName): string {
  const path = `life/${name}.md`;
  if (home.size(path) > PROMPT_BYTES) throw new Refusal(`${overLimit(path, home.size(path), PROMPT_BYTES)}.`);
  const { min, max } = currentLife(home).birth ?? { min: home.settings['life.min'], max: home.settings['life.max'] };
  const text = home.text(path) ?? packageText(`templates/${path}`);
  return text.replaceAll('{min}', `${min}`).replaceAll('{max}', `${max}`).trim();
}

export function promptSection(name: PromptName): Section {
  return { name: `life/${name}.md`, order: 5, required: true, build: (home) => loadPrompt(home, name) };
}

export const promptsAreTheOwners: Rule = ({ path }, home) =>
  isLifeOn(home) && /^life(\/|$)/.test(foldPath(path)) ? 'only the experimenter edits this, and by hand' : undefined;
