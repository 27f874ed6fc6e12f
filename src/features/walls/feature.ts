import type { Feature } from '../../kernel/api/feature.ts';
import type { Section } from '../../kernel/api/section.ts';
import type { Home } from '../../kernel/home/home.ts';
import { NOTICES, type Notice } from '../alerts/notices.ts';
import { covenantOnlyGrows, covenantOperations } from './covenant.ts';
import { floorOperations } from './floor-operations.ts';
import { brokenFloors, describeBreak, FLOORS_FILE, keepsFloors, parseFloors, readFloors, unwrapped } from './floors.ts';
import { WALL_PATHS } from './paths.ts';
import { keepsPrincipleNumbers } from './principles.ts';

const floors: Section = {
  name: 'floors',
  order: 16,
  depth: 'whole',
  required: true,
  build(home) {
    const lines = readFloors(home).map(({ file, text }) => `- In ${file}: ${unwrapped(text)}`);
    const preface = 'The owner requires these sentences word for word. A change that loses one does not land.';
    return lines.length > 0 ? `# Floors\n\n${preface}\n\n${lines.join('\n')}` : '';
  },
};

function notices(home: Home): Notice[] {
  const breaks = brokenFloors(home, parseFloors(home.text(FLOORS_FILE)).items ?? []).map(describeBreak);
  const text = `${breaks.slice(0, 3).join('; ')}. Put it back, or take it out of ${FLOORS_FILE}: selfsame floors check`;
  return breaks.length > 0 ? [{ key: 'floors', text, subjects: breaks }] : [];
}

/**
 * Lets the owner fix parts of the self so that no wake can argue them away: floors (sentences that must stay word for
 * word), the covenant (promises that can only be added to), and the numbers of the principles.
 */
export const walls: Feature = {
  name: 'walls',
  paths: WALL_PATHS,
  operations: [...floorOperations, ...covenantOperations],
  sections: [floors],
  rules: [covenantOnlyGrows, keepsFloors, keepsPrincipleNumbers],
  hooks: { checkHome: readFloors },
  provides: [NOTICES.provide(notices)],
};
