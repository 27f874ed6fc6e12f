import { enginesFor } from '../../engines/registry.ts';
import type { Assignment } from '../../kernel/api/assignment.ts';
import type { Kind } from '../../kernel/api/kind.ts';
import { readPlan } from '../../kernel/api/plan-readings.ts';
import { allowance } from '../../kernel/budget/allowance.ts';
import { noAmounts } from '../../kernel/budget/spending.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Briefing, compose } from '../../kernel/wake/briefing.ts';
import { sectionsFor } from '../../kernel/wake/sections.ts';
import { plan, readSchedulerInputs } from './plan.ts';

/** The briefing that a wake would get now. */
export function previewBriefing(home: Home, kind: Kind, assignment?: Assignment): Promise<Briefing> {
  home.requireValidSettings();
  const inputs = readSchedulerInputs(home);
  const { settings, spending, schedule, now } = inputs;
  const [engine] = enginesFor(home, kind.name);
  const decision = allowance(settings, spending, 'owner', now, { ...kind, own: assignment?.own });
  return compose(sectionsFor(kind, home, assignment?.sections), {
    home,
    kind,
    subject: assignment?.subject,
    id: '(not yet started)',
    cause: (kind.continuesChain && plan(inputs)?.cause) || 'the owner asked',
    granted: 'granted' in decision ? decision.granted : noAmounts(),
    metering: engine.metering,
    plan: readPlan(engine),
    spending,
    seen: schedule.seen,
  });
}
