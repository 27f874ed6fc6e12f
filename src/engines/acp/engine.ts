import type { EngineDriver } from '../../kernel/api/engine.ts';
import { hostsOf } from '../../kernel/sandbox/addresses.ts';
import { missingProgram, resolveCommand } from '../../kernel/sandbox/program.ts';
import type { EngineConfig } from '../shared/declaration.ts';
import { modelCommand } from '../shared/models.ts';
import { denialGaps } from '../shared/owner-tools.ts';
import { priceGaps } from '../shared/prices.ts';
import { missingCli } from '../shared/vendor-cli.ts';
import { type Agent, knownAgent } from './agents.ts';

const NO_COST =
  'It reports no usable cost, so only the caps on wakes and minutes stop a wake. Dollars that it reports at the end count toward the day and the month.';
const LATE_COST =
  'It reports its dollars only at the end, so budget.wake.usd cannot stop a wake. The caps on tokens, wakes and minutes do.';

function agentOf(engine: EngineConfig): Agent {
  const { home, command, model, url } = engine;
  const known = knownAgent(command);
  const missing = known && !command.some((word) => /^(--(experimental-)?)?acp$/.test(word)) ? [known.word] : [];
  return {
    title: known?.vendor.title ?? 'The agent',
    known,
    model,
    modelCommand: modelCommand(engine),
    logIn: known?.logIn ?? "Log in to the agent as this user, and open its login's folder with sandbox.write.",
    program(runner, folders) {
      const access = known?.prepare(runner, folders);
      const hosts = [...(access?.hosts ?? []), ...hostsOf(url ?? undefined, ...command)];
      return { ...access, hosts, usesCliFolder: true, command: [...(resolveCommand(home, command) ?? []), ...missing] };
    },
  };
}

/** Any agent that speaks the Agent Client Protocol. The protocol's SDK is loaded only when one is started. */
export function acpDriver(engine: EngineConfig): EngineDriver {
  const { home, command, setting, model } = engine;
  const agent = agentOf(engine);
  const metering = agent.known?.metering ?? 'none';
  return {
    metering,
    isUnknownProgram: !agent.known,
    billing: () => `as ${agent.known ? agent.title : 'the agent'} is set up to bill`,
    obstacle() {
      if (!command[0])
        return `${setting}.command is empty. Name an agent, such as: selfsame config set ${setting}.command '[gemini, --acp]'`;
      if (agent.known) return missingCli(engine, agent.known.vendor);
      return resolveCommand(home, command) ? undefined : `${missingProgram(command[0])} Check ${setting}.command.`;
    },
    gaps: () => [
      ...(metering === 'none' ? [NO_COST] : [LATE_COST, ...priceGaps(home.settings.prices, model)]),
      ...denialGaps(home),
    ],
    trial: async (runner) => (await import('./session.ts')).tryAgent(agent, runner),
    run: async (job) => (await import('./session.ts')).runAgent(agent, job),
  };
}
