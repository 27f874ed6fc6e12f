import { removeAll } from '../../base/files/files.ts';
import { isLocked } from '../../base/files/locks.ts';
import { plural, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { pause } from '../../base/time/pause.ts';
import { ALERT_CHANNELS } from '../../features/alerts/alerts.ts';
import { SERVICES } from '../../features/scheduler/services.ts';
import type { Feature, StatusCard } from '../../kernel/api/feature.ts';
import { operation } from '../../kernel/api/operation.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { changeSetting } from '../../kernel/home/change-setting.ts';
import type { Home } from '../../kernel/home/home.ts';
import { removeSecret } from '../../kernel/secrets/store.ts';
import { botOf, faultOf, isPaired } from './bot.ts';
import { readOutbox } from './outbox.ts';
import { currentCode } from './pairing.ts';
import { TELEGRAM_SECRETS, TELEGRAM_TOKEN } from './secrets.ts';
import { TELEGRAM_SETTINGS } from './settings.ts';

const setup = operation({
  name: 'telegram setup',
  summary: 'Connect a Telegram bot, and pair yourself with it by a one-time code.',
  parameters: {},
  owner: async (owner) => (await import('./setup.ts')).setUp(owner),
});

const remove = operation({
  name: 'telegram remove',
  summary: 'Unpair the bot, and delete its stored token and what it had queued.',
  parameters: {},
  async owner({ home }) {
    home.requireKeeper();
    if (!isPaired(home) && !home.storedSecrets().has(TELEGRAM_TOKEN)) throw new Refusal('No bot is set up.');
    if (isPaired(home)) await changeSetting(home, 'telegram.owner', null, 'Unpair Telegram');
    removeSecret(home.state(), TELEGRAM_TOKEN);
    removeAll(home.state('telegram'));
    return { data: { removed: true }, text: 'Removed. The token stays valid until you revoke it with @BotFather.' };
  },
});

/** A keeper that was replaced leaves the bot to the new one. */
function wanted(home: Home) {
  const owner = home.reload() && home.settings['telegram.owner'];
  const bot = (owner !== null || currentCode(home)) && botOf(home);
  return bot && home.actsAsKeeper ? { bot, owner } : undefined;
}

/** grammY is loaded only once there is a bot, and the bot starts afresh when its settings change. */
async function serve(context: JobContext): Promise<void> {
  const { home, signal } = context;
  for (; !signal.aborted; await pause(SECOND, signal)) {
    const before = wanted(home);
    if (!before) continue;
    const changed = new AbortController();
    const watching = setInterval(() => {
      try {
        if (JSON.stringify(wanted(home)) !== JSON.stringify(before)) changed.abort();
      } catch {
        changed.abort();
      }
    }, SECOND);
    try {
      // The alerts' part now, since one may have to say that selfsame's own files are gone.
      const [{ runBot }] = await Promise.all([import('./serving.ts'), import('./alerting.ts')]);
      await runBot({ ...context, signal: AbortSignal.any([signal, changed.signal]) }, before.bot);
    } finally {
      clearInterval(watching);
    }
  }
}

const isPolling = (home: Home) => isLocked(home.lockPath('telegram'));

function faults(home: Home): string[] {
  if (!isPaired(home) || !home.actsAsKeeper) return [];
  if (home.variable(TELEGRAM_TOKEN) && !botOf(home)) return [`${TELEGRAM_TOKEN} is not a bot's token.`];
  const found = new Set([isPolling(home) && faultOf(home, 'receiving'), faultOf(home, 'sending')]);
  return [...found].flatMap((fault) => (fault ? `Telegram: ${fault}` : []));
}

function status(home: Home): StatusCard {
  if (!isPaired(home) || !home.actsAsKeeper) return {};
  const state = faults(home).length > 0 ? 'degraded' : isPolling(home) ? 'on' : 'off';
  const queued = readOutbox(home).queue.length;
  const words = state === 'off' ? 'off until the daemon runs with its token' : state;
  return {
    problems: faults(home),
    data: { telegram: { state, queued } },
    lines: [['Telegram', words + (queued > 0 ? `; ${plural(queued, 'message')} to send` : '')]],
  };
}

export const telegram: Feature = {
  name: 'telegram',
  secrets: TELEGRAM_SECRETS,
  settings: TELEGRAM_SETTINGS,
  operations: [setup, remove],
  status,
  provides: [
    SERVICES.provide(serve),
    ALERT_CHANNELS.provide({
      name: 'Telegram',
      isOn: (home) => isPaired(home) && home.actsAsKeeper,
      send: async (home, alert) => (await import('./alerting.ts')).sendAlert(home, alert),
    }),
  ],
};
