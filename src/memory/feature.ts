import type { Rule } from '../gate/rules.ts';
import { hasConflictMarkers } from '../home/hand-edits.ts';
import type { Home } from '../home/home.ts';
import { formatCount, overLimit } from '../home/quantity.ts';
import { Refusal } from '../home/refusal.ts';
import { byteLength, decodeText, fence } from '../home/text.ts';
import type { Section } from '../wake/briefing.ts';
import type { Feature } from '../wake/feature.ts';

export const KERNEL_FILE = 'MEMORY.md';
const WORKING_FILE = 'working.md';

const LIMITS = { [KERNEL_FILE]: 'limits.kernel', [WORKING_FILE]: 'limits.working' } as const;
type Capped = keyof typeof LIMITS;

/** Measured as the model gets it, so that a line ending or an encoding does not change the answer. */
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

/** Checked when written, so that nothing has to be cut when it is loaded. */
const withinBudget: Rule = ({ path, after }, home) => {
  if (path !== KERNEL_FILE && path !== WORKING_FILE) return undefined;
  if (!after) return path === KERNEL_FILE ? 'no wake can run without the kernel' : undefined;
  return excess(home, path, byteLength(decodeText(after.bytes)), 'it');
};

const kernel: Section = {
  name: 'kernel',
  order: 10,
  required: true,
  build(home) {
    const loaded = load(home, KERNEL_FILE);
    if ('problem' in loaded)
      throw new Refusal(`${loaded.problem}.`, 'The kernel is never cut, so no wake runs until that is mended.');
    return `# Your kernel (${KERNEL_FILE})\n\n${fence(loaded.text)}`;
  },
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

/** The hot tier: the kernel and the working state. */
export const memory: Feature = { sections: [kernel, working], rules: [withinBudget] };
