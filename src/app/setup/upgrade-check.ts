import { selfCommand } from '../../base/system/package.ts';
import { explain } from '../../base/text/refusal.ts';
import { connectionsOf, mendConnections } from '../../features/connect/connections.ts';
import { installedService, repointService } from '../../features/scheduler/service.ts';
import { startedFirst } from '../../features/scheduler/starter.ts';
import type { Home } from '../../kernel/home/home.ts';
import { advise, type Check, failure } from './checks.ts';

async function mendService(home: Home): Promise<Check[]> {
  try {
    if (!(await repointService(home))) return [];
    const isLoaded = installedService(home)?.manager === 'systemd';
    const step = isLoaded ? '' : ', from your next login or `selfsame service install`';
    return [advise('upgrades', isLoaded, `the service is brought up to date${step}`)];
  } catch (error) {
    return [failure('upgrades', `${explain(error)} Run \`selfsame service install\`.`)];
  }
}

/** Mends what starts selfsame when the owner does not, and says if that is another selfsame than theirs. */
export async function checkUpgrades(home: Home): Promise<Check[]> {
  const checks = await mendService(home);
  for (const client of await mendConnections(home))
    checks.push(advise('upgrades', true, `the connection to ${client} now outlasts an upgrade of Node`));
  const connections = connectionsOf(home);
  for (const { client } of connections.filter(({ command }) => command))
    checks.push(advise('upgrades', false, `an upgrade of Node would break ${client}: \`selfsame connect ${client}\``));
  const [, other] = startedFirst(home) ?? [];
  const remedy = installedService(home) ? 'service install' : connections[0] && `connect ${connections[0].client}`;
  if (remedy && other && other !== selfCommand[1])
    checks.push(advise('upgrades', false, `${other} is what runs for this home. For this one: \`selfsame ${remedy}\``));
  return checks;
}
