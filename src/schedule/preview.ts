import { allowance } from '../budget/allowance.ts';
import { noAmounts } from '../budget/spending.ts';
import { readPlan } from '../engines/plan-readings.ts';
import { enginesFor } from '../engines/registry.ts';
import type { Home } from '../home/home.ts';
import { type Briefing, compose } from '../wake/briefing.ts';
import type { Feature } from '../wake/feature.ts';
import type { Kind } from '../wake/kinds.ts';
import type { Assignment } from '../wake/reserve.ts';
import { sectionsFor } from '../wake/sections.ts';
import { plan, readSituation } from './plan.ts';

/** The briefing that a wake would get now. */
export function previewBriefing(
  home: Home,
  features: Feature[],
  kind: Kind,
  assignment?: Assignment,
): Promise<Briefing> {
  home.requireValidSettings();
  const situation = readSituation(home, features);
  const { settings, spending, schedule, now } = situation;
  const [engine] = enginesFor(home, kind.name);
  const decision = allowance(settings, spending, 'owner', now, { ...kind, own: assignment?.own });
  return compose(sectionsFor(kind, features, assignment?.sections), {
    home,
    features,
    kind,
    subject: assignment?.subject,
    id: '(not yet started)',
    cause: (kind.isChained && plan(situation)?.cause) || 'the owner asked',
    granted: 'granted' in decision ? decision.granted : noAmounts(),
    metering: engine.metering,
    plan: readPlan(engine),
    spending,
    seen: schedule.seen,
  });
}
