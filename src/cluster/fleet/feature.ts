import { plural } from '../../base/text/quantity.ts';
import type { Feature } from '../../kernel/api/feature.ts';
import { operation } from '../../kernel/api/operation.ts';
import { OPERATION_OVERRIDES } from '../../kernel/api/owner-call.ts';
import { describeShare, hasCap, readCap } from '../../kernel/budget/shared-caps.ts';
import { type NonKeeperRole, ROLE_ADVICE, type RoleAdvice } from '../../kernel/home/role.ts';
import { FOOTPRINTS } from '../../kernel/sandbox/footprints.ts';
import { fleetAdd, fleetRemove } from './add-and-remove.ts';
import { requestVisitsForPutOff } from './agents-table.ts';
import { dayOf, readCaps, usedOn, writeCaps } from './cap.ts';
import { inDatabase } from './database.ts';
import { FLEET_KEYS } from './keys.ts';
import { describeAgents, describeOverview, NO_CAP, readAgents, readOverview } from './overview.ts';
import { ordersOverride } from './send-orders.ts';
import { waitingOrders } from './waiting-orders.ts';
import { fleetWork } from './work-operation.ts';

const status = operation({
  name: 'fleet status',
  summary: "Show the workers, today's spend against the cap, and the agents that are overdue or failing.",
  help: {
    heading: 'copies',
    group: 'Many agents on many machines, with PostgreSQL: list, status, add, remove, cap, work.',
  },
  parameters: {},
  async owner(owner) {
    const data = await inDatabase(owner.runtime, readOverview);
    return { data, text: describeOverview(data) };
  },
});

const list = operation({
  name: 'fleet list',
  summary: 'List every agent, with its state, its last wake and what it has cost today.',
  parameters: {},
  async owner(owner) {
    const data = await inDatabase(owner.runtime, readAgents);
    return { data, text: describeAgents(data, owner.runtime.now()) };
  },
});

const cap = operation({
  name: 'fleet cap',
  summary: 'Show or set what all agents together may use in a UTC day. Their own caps hold as well.',
  parameters: {
    usd: { help: 'Dollars, or off.', optional: true },
    wakes: { help: 'Wakes, or off.', optional: true },
  },
  owner(owner, { usd, wakes }) {
    const change = {
      ...(usd !== undefined && { usd: readCap('usd', usd) }),
      ...(wakes !== undefined && { wakes: readCap('wakes', wakes) }),
    };
    return inDatabase(owner.runtime, async (session, now) => {
      if (Object.keys(change).length > 0) {
        await requestVisitsForPutOff(session, now);
        await writeCaps(session, { ...(await readCaps(session, 'FOR UPDATE')), ...change });
      }
      const caps = await readCaps(session);
      const used = await usedOn(session, dayOf(now));
      return {
        data: { caps, used },
        text: `Today (UTC): ${describeShare(used, caps)}.${hasCap(caps) ? '' : ` ${NO_CAP}`}`,
      };
    });
  },
});

function adviseOnRole(role: NonKeeperRole): RoleAdvice | undefined {
  if (role.kind !== 'delegated') return undefined;
  const { name } = role.delegation;
  return {
    message: `A fleet runs this agent, as ${name}, and this is not one of the commands that reach it there.`,
    hint: `\`selfsame fleet remove ${name}\` makes this copy the keeper again.`,
  };
}

/** Many agents on many machines. */
export const fleet: Feature = {
  name: 'fleet',
  operations: [status, list, fleetAdd, fleetRemove, cap, fleetWork],
  provides: [
    OPERATION_OVERRIDES.provide(ordersOverride),
    ROLE_ADVICE.provide(adviseOnRole),
    FOOTPRINTS.provide({ keyFolderVariables: [FLEET_KEYS] }),
  ],
  status(home) {
    const waiting = home.role.kind === 'delegated' ? waitingOrders(home).length : 0;
    return {
      problems: waiting > 0 ? [`This copy has no receipt yet for ${plural(waiting, 'order')}: selfsame sync`] : [],
    };
  },
};
