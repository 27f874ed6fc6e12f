import { isLocked } from '../../base/files/locks.ts';
import type { Feature, StatusCard } from '../../kernel/api/feature.ts';
import type { Home } from '../../kernel/home/home.ts';
import { SCHEDULE_OVERRIDES } from '../scheduler/override.ts';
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
import { pushFaults, pushJobs } from './publishing.ts';
import { isLifeOn } from './record.ts';
import { LIFE_SETTINGS } from './settings.ts';
import { verify } from './verify.ts';

const OVERDUE = 'This life is over, and not archived yet. `selfsame life run` does that, or says why it cannot.';

function status(home: Home): StatusCard {
  const standing = isLifeOn(home) ? standingOf(home) : undefined;
  return {
    data: standing ? { life: standing.data } : {},
    lines: standing ? [['Life', standing.text]] : [],
    problems: [...pushFaults(home), ...(isDeathDue(home) && !isLocked(home.lockPath('writer')) ? [OVERDUE] : [])],
  };
}

/** Lives of hidden length, one after another. It comes before the night, whose dream has the same name. */
export const lives: Feature = {
  name: 'life',
  settings: LIFE_SETTINGS,
  operations: [...lifeOperations, ...lineageOperations, verify],
  kinds: [DAY, LIFE_DREAM],
  sections: [psycheSection],
  rules: [promptsAreTheOwners, psycheIsPlainFiles, ancestorsNeverChange],
  schedule: { jobs: pushJobs },
  status,
  hooks: { checkHome: requireLiveable, afterLanding: { isDue: isDeathDue, run: dieIfDue } },
  provides: [SCHEDULE_OVERRIDES.provide(lead)],
};
