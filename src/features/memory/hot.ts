// The hot tier's files that have a size limit (the kernel, the working state and the principles): their gate rule, how
// they are loaded, and the briefing sections of the first two.
import { formatCount, overLimit } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { byteLength, decodeText, fence } from '../../base/text/text.ts';
import type { Section } from '../../kernel/api/section.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import { hasConflictMarkers } from '../../kernel/home/hand-edits.ts';
import type { Home } from '../../kernel/home/home.ts';

export const KERNEL_FILE = 'MEMORY.md';
export const WORKING_FILE = 'working.md';
export const PRINCIPLES_FILE = 'principles.md';

/** An agent's prose is full of paths, ids and punctuation, so it has fewer bytes a token than the usual 4. */
const BYTES_PER_TOKEN = 2.3;

export const LIMITS = {
  [KERNEL_FILE]: 'limits.kernel',
  [WORKING_FILE]: 'limits.working',
  [PRINCIPLES_FILE]: 'limits.principles',
} as const;
type Capped = keyof typeof LIMITS;

/**
 * Says how far a file is over its limit, if it is. Callers measure the decoded text, as the model gets it, so that a
 * line ending or an encoding does not change the answer.
 */
function excess(home: Home, path: Capped, bytes: number, subject: string = path): string | undefined {
  const limit = home.settings[LIMITS[path]];
  return bytes > limit ? overLimit(subject, bytes, limit, LIMITS[path]) : undefined;
}

/** The file's text, or why it cannot go into a briefing. */
function load(home: Home, path: Capped): { text: string } | { problem: string } {
  const size = home.size(path);
  const text = size > 4 * home.settings[LIMITS[path]] ? '' : home.text(path);
  if (text === undefined) return { problem: `${path} is missing` };
  const problem = excess(home, path, text === '' ? size : byteLength(text));
  if (problem) return { problem };
  return hasConflictMarkers(text) ? { problem: `${path} has git conflict markers in it` } : { text };
}

/** The gate rule that keeps these files within their limits, so that nothing has to be cut when one is loaded. */
export const withinBudget: Rule = ({ path, after }, home) => {
  if (!Object.hasOwn(LIMITS, path)) return undefined;
  if (!after) return path === KERNEL_FILE ? 'no wake can run without the kernel' : undefined;
  const text = decodeText(after.bytes);
  return (
    excess(home, path as Capped, byteLength(text), 'it') ??
    (hasConflictMarkers(text) ? 'it has git conflict markers in it' : undefined)
  );
};

/** The whole file, or a refusal. */
export function loadCapped(home: Home, path: Capped): string {
  const loaded = load(home, path);
  if ('text' in loaded) return loaded.text;
  throw new Refusal(`${loaded.problem}.`, 'It is never cut, so no wake that needs it runs until that is mended.');
}

export function kernelSize(home: Home): { bytes: number; limit: number; headroom: number; tokens: number } {
  const loaded = load(home, KERNEL_FILE);
  const bytes = 'text' in loaded ? byteLength(loaded.text) : home.size(KERNEL_FILE);
  const limit = home.settings['limits.kernel'];
  return { bytes, limit, headroom: limit - bytes, tokens: Math.round(bytes / BYTES_PER_TOKEN) };
}

export function describeHeadroom(home: Home): string {
  const { bytes, limit, headroom, tokens } = kernelSize(home);
  const room = headroom < 0 ? `${formatCount(-headroom)} TOO MANY` : `${formatCount(headroom)} free`;
  return `${formatCount(bytes)} of ${formatCount(limit)} bytes, ${room}, about ${formatCount(tokens)} tokens`;
}

const kernel: Section = {
  name: 'kernel',
  order: 10,
  required: true,
  build: (home) =>
    `# Your kernel (${KERNEL_FILE}, ${describeHeadroom(home)})\n\n${fence(loadCapped(home, KERNEL_FILE))}`,
};

const working: Section = {
  name: 'working state',
  order: 30,
  required: false,
  build({ home }) {
    if (home.size(WORKING_FILE) === 0) return undefined;
    const loaded = load(home, WORKING_FILE);
    if ('problem' in loaded)
      return { text: '', leftOut: { names: [WORKING_FILE], why: `${loaded.problem}. Read it and rewrite it.` } };
    const room = `${formatCount(byteLength(loaded.text))} of ${formatCount(home.settings['limits.working'])} bytes`;
    return { text: `# Working state (${WORKING_FILE}, ${room})\n\n${fence(loaded.text)}` };
  },
};

export const hotSections = [kernel, working];
