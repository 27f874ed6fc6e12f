import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { parseJson } from '../../base/files/files.ts';
import { packageRoot } from '../../base/system/package.ts';
import { formatCount, formatUsd } from '../../base/text/quantity.ts';
import { type Behaviour, emitter, hear, type Job, type Setup } from '../../kernel/api/engine.ts';
import type { Ending } from '../../kernel/records/events.ts';
import { hostsOf } from '../../kernel/sandbox/addresses.ts';
import type { Program, ProgramRunner } from '../../kernel/sandbox/program.ts';
import { modelCommand } from '../choice.ts';
import { bindsThinking, makerOf, providerOf } from '../models.ts';
import type { Provider } from '../settings.ts';
import { denialGaps, describeSkills, wakeServers } from '../shared/owner-tools.ts';
import { Patience } from '../shared/patience.ts';
import { NO_TOKENS, priceGaps, priceOf, Tally } from '../shared/prices.ts';
import { endingFor } from '../shared/provider-errors.ts';
import { billedAt, missingKey } from '../shared/vendor-cli.ts';
import type { End, Endpoint, Order, Report } from './loop/protocol.ts';

/** `longest` is the tokens of one response. A local server refuses a figure that its context cannot hold. */
const PROVIDERS: Record<Provider, { url?: string; urlFrom?: string; key?: string; longest: number }> = {
  anthropic: {
    url: 'https://api.anthropic.com',
    urlFrom: 'ANTHROPIC_BASE_URL',
    key: 'ANTHROPIC_API_KEY',
    longest: 16_000,
  },
  openai: { url: 'https://api.openai.com', urlFrom: 'OPENAI_BASE_URL', key: 'OPENAI_API_KEY', longest: 16_000 },
  compatible: { urlFrom: 'OPENAI_BASE_URL', longest: 4096 },
};

/** A request with room for a shorter response is not worth its input. */
const SHORTEST = 200;

/** A vendor's key goes to another server only if the owner names it. */
export function keyOf(setup: Pick<Setup, 'key' | 'provider' | 'url' | 'model'>): string | undefined {
  return setup.key ?? PROVIDERS[providerOf(setup)].key;
}

/** Its key, unless that is merely in the shell: the owner has to store it, or name it in the settings. */
export function billedKey(setup: Setup): string | undefined {
  const [{ home, key, env }, name] = [setup, keyOf(setup)];
  const named = [key, ...env, ...home.settings['engine.env'], ...home.storedSecrets().keys()];
  return name && named.includes(name) ? name : undefined;
}

function keyFault(setup: Setup): string | undefined {
  const key = keyOf(setup);
  if (!key || billedKey(setup) || !setup.home.variable(key)) return missingKey(setup, key);
  return `${key} is only in this shell, and is not billed unasked. To bill it, run \`selfsame secret set ${key}\`.`;
}

function urlOf(setup: Setup): string | undefined {
  const { url, urlFrom = '' } = PROVIDERS[providerOf(setup)];
  const passed = setup.passed.includes(urlFrom) ? setup.home.variable(urlFrom) : undefined;
  const given = (setup.url ?? passed ?? url)?.replace(/\/+$/, '');
  return given && URL.parse(given)?.pathname === '/' ? `${given}/v1` : given;
}

function endpointOf(setup: Setup): Endpoint {
  const name = billedKey(setup);
  const key = name && setup.home.handOver([name])[name];
  const [provider, model] = [providerOf(setup), setup.model ?? ''];
  const isOpen = provider === 'compatible' || !makerOf(model);
  return { provider, url: urlOf(setup) ?? '', model, key, isOpen, bindsThinking: bindsThinking(model) };
}

type Answerer = (report: Exclude<Report, End>, gone: AbortSignal) => unknown;

/** The key goes by stdin, so that no command of the model's inherits it. */
async function startLoop(
  setup: Setup,
  runner: ProgramRunner,
  order: Order,
  reach: Partial<Program>,
  answer?: Answerer,
): Promise<Ending> {
  const input = new PassThrough();
  const gone = new AbortController();
  const send = (value: unknown) => value !== undefined && input.write(`${JSON.stringify(value)}\n`);
  let end: End | undefined;
  send(order);
  const exit = await runner
    .run({
      ...reach,
      command: [process.execPath, join(packageRoot, 'dist', 'api-loop.mjs')],
      input,
      env: { NODE_USE_ENV_PROXY: '1' },
      withhold: [keyOf(setup) ?? ''],
      hosts: [...(reach.hosts ?? []), ...hostsOf(order.endpoint.url)],
      onLine(line) {
        const report = parseJson(line) as Report | undefined;
        if (report?.type === 'end') end = report;
        else if (report) Promise.resolve(answer?.(report, gone.signal)).then(send);
      },
    })
    .finally(() => gone.abort());
  if (!end) return { outcome: 'failed', reason: `The api engine gave no result and ${exit.description}` };
  if (!end.error) return end.fault ? { outcome: 'failed', reason: end.fault } : { outcome: 'done', reason: end.doubt };
  const key = keyOf(setup);
  const logIn = key
    ? `Store a valid key with \`selfsame secret set ${key}\`.`
    : `Name the secret that holds its key in ${setup.setting}.key.`;
  const title = URL.parse(order.endpoint.url)?.host ?? 'The server';
  return endingFor(end.error, { title, logIn, modelCommand: modelCommand(setup) }, setup.home.now());
}

/** The most tokens that a response may have if the request is to stay within the wake's caps, given what the cache holds. */
function roomFor(
  job: Job,
  { provider, model }: Endpoint,
  { input, cached }: Report & { type: 'may' },
): number | string {
  const left = job.left();
  const cost = (output: number) =>
    priceOf(job.home.settings.prices, model, {
      ...NO_TOKENS,
      output,
      cacheRead: cached,
      [provider === 'anthropic' ? 'cacheWrite' : 'input']: input - cached,
    }) ?? 0;
  const { longest } = PROVIDERS[provider];
  const [least, most] = [cost(0), cost(longest)];
  const affordable = most <= left.usd ? longest : Math.floor((longest * (left.usd - least)) / (most - least));
  if (!(affordable >= SHORTEST)) return `${formatUsd(Math.max(0, left.usd))}`;
  return left.tokens - input < SHORTEST
    ? `${formatCount(left.tokens)} tokens`
    : Math.min(affordable, left.tokens - input);
}

async function run(setup: Setup, job: Job): Promise<Ending> {
  const missing = keyFault(setup);
  if (missing) return { outcome: 'needs-login', reason: missing };
  const emit = emitter(job);
  const { servers, skills, ...reach } = wakeServers(job);
  const endpoint = endpointOf(setup);
  const tally = new Tally(job.home.settings.prices, emit);
  const patience = new Patience(job);
  let lacking: string | undefined;
  const system = job.briefing.stable + describeSkills(skills);
  const work = { system, prompt: job.briefing.changing, servers: [...servers], isTalk: Boolean(job.conversation) };
  tally.report();

  const ending = await startLoop(setup, job, { endpoint, work }, reach, (report, gone) => {
    if (report.type === 'event') return emit(report.event);
    if (report.type === 'steering') return job.steering[report.moment]();
    if (report.type === 'used') return tally.add(endpoint.model, report.counts);
    if (report.type === 'answered') return patience.reset();
    if (report.type === 'failed') return patience.outlasts(report.error);
    if (report.type === 'listening')
      return hear(job, gone).then((words) => words ?? (job.signal.aborted ? undefined : null));
    const room = roomFor(job, endpoint, report);
    if (typeof room === 'number') return room;
    lacking = room;
    return 0;
  });
  if (!lacking) return ending;
  return {
    outcome: 'interrupted',
    reason: `Its next request could have passed the ${lacking} left of what is allowed for this wake.`,
  };
}

/** A tool loop of our own on the AI SDK, so that no agent CLI is needed. */
export function apiEngine(setup: Setup): Behaviour {
  const { home, model, setting } = setup;
  const key = keyOf(setup);
  const billing = () => {
    if (key && !billedKey(setup)) return `API (${key}, which is not stored yet)`;
    const url = urlOf(setup) ?? 'none';
    return billedAt(setup, key, url === `${PROVIDERS[providerOf(setup)].url}/v1` ? undefined : url);
  };
  return {
    metering: 'live',
    billing,
    obstacle() {
      if (!urlOf(setup)) return `${setting}.url is empty. Give the server's, such as http://localhost:11434/v1.`;
      if (setup.key && !setup.url && !setup.provider)
        return `${setting}.key names ${setup.key}, but not whose key that is. Set ${setting}.provider or ${setting}.url.`;
      return model ? undefined : `${setting}.model is empty. Name one of the server's models.`;
    },
    gaps: () => [...priceGaps(home.settings.prices, model), ...denialGaps(home)],
    async trial(runner) {
      const { outcome, reason = '' } = await startLoop(setup, runner, { endpoint: endpointOf(setup) }, {});
      if (outcome === 'failed') return [{ name: 'engine', fault: reason }];
      const fault = keyFault(setup) ?? (outcome === 'done' ? undefined : reason);
      return [
        ...(outcome === 'done' && reason ? [{ name: 'engine', found: reason, isWarning: true }] : []),
        { name: 'engine', found: `the built-in loop starts, for ${providerOf(setup)}` },
        fault ? { name: 'login', fault } : { name: 'login', found: `${billing()}; no model was called` },
      ];
    },
    run: (job) => run(setup, job),
  };
}
