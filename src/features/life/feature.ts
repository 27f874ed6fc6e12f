import { isLocked } from '../../base/files/locks.ts';
import type { Feature } from '../../kernel/api/feature.ts';
import { requireLiveable } from './birth.ts';
import { DAY } from './day.ts';
import { ancestorsNeverChange, dieIfDue, isDeathDue } from './death.ts';
import { LIFE_DREAM } from './dream.ts';
import { lineageOperations } from './lineage.ts';
import { lead } from './living.ts';
import { lifeOperations, standingOf } from './operations.ts';
import { promptsAreTheOwners } from './prompts.ts';
import { psycheIsPlainFiles } from './psyche.ts';
import { psycheSection } from './psyche-section.ts';
import { pushDuties, pushFaults } from './publishing.ts';
import { isLifeOn } from './record.ts';
import { verify } from './verify.ts';

const OVERDUE = 'This life is over, and not archived yet. `selfsame life run` does that, or says why it cannot.';

const status: Feature['status'] = (home) => {
  const standing = isLifeOn(home) ? standingOf(home) : undefined;
  return {
    data: standing ? { life: standing.data } : {},
    lines: standing ? [['Life', standing.text]] : [],
    waiting: [],
  };
};

/** Lives of hidden length, one after another. It comes before the night, whose dream has the same name. */
export const lives: Feature = {
  operations: [...lifeOperations, ...lineageOperations, verify],
  kinds: [DAY, LIFE_DREAM],
  sections: [psycheSection],
  rules: [promptsAreTheOwners, psycheIsPlainFiles, ancestorsNeverChange],
  requireSound: requireLiveable,
  lead,
  duties: pushDuties,
  isDue: isDeathDue,
  afterLanding: (home, _run, features) => dieIfDue(home, features),
  faults: (home) => [...pushFaults(home), ...(isDeathDue(home) && !isLocked(home.lockPath('writer')) ? [OVERDUE] : [])],
  status,
};
