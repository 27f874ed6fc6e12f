import { basename } from 'node:path';
import { readJson, writeWhole } from '../../base/files/files.ts';
import { acquire } from '../../base/files/locks.ts';
import { DAY, MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { clip, oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { newMailId, postMail } from '../mail/mail.ts';
import type { Condition } from './health.ts';
import { callAddress, runAlertCommand } from './notify.ts';

/** A way to send alerts besides the outbox, the webhook and the command. Each chat channel provides one. */
export interface AlertChannel {
  name: string;
  isOn(home: Home): boolean;
  /** After an error, this is called again later with the same id. */
  send(home: Home, alert: { id: string; key: string; text: string }): Promise<void>;
}

export const ALERT_CHANNELS = new ExtensionPoint<AlertChannel>('saying whether it can send alerts');

/** The names, for a sentence, of the places that get alerts besides the outbox. */
export function alertChannels(home: Home): string[] {
  const { 'alerts.webhook': webhook, 'alerts.command': command } = home.settings;
  const own = [...(webhook ? ['the webhook'] : []), ...(command[0] ? ['the command'] : [])];
  return [...own, ...activeChannelNames(home)];
}

function activeChannelNames(home: Home): string[] {
  return ALERT_CHANNELS.collect(home, (channel) => (channel.isOn(home) ? [channel.name] : []));
}

/**
 * One message about a `Condition`, or a reminder, on its way to the owner. It stays queued until every channel has it.
 */
interface Alert {
  id: string;
  key: string;
  at: string;
  text: string;
  /** The channels that do not have the alert yet. */
  pending: string[];
  error?: string;
}

/**
 * What has been alerted to, and what is still undelivered. This is kept in the state folder, because the trouble may be
 * that the home cannot be written.
 */
interface AlertState {
  /** The conditions that the owner has been told of, and that still hold. */
  active: string[];
  queue: Alert[];
  /** The ids that `sendOnce` has queued lately. */
  sent?: string[];
}

export const ALERTS_FILE = 'alerts.json';
const RETRIED_FOR = 7 * DAY;
const MOST_QUEUED = 20;
const SENT_IDS_KEPT = 500;

export function readAlerts(home: Home): AlertState {
  const path = home.findInState(ALERTS_FILE);
  return (path && readJson<AlertState>(path)) || { active: [], queue: [] };
}

export function hasAlerts(home: Home): boolean {
  const { active, queue } = readAlerts(home);
  return active.length + queue.length > 0;
}

/** What this process has alerted to and could not save, as on a full disk, so that it is not sent again. */
const unsaved = new WeakMap<Home, string[]>();
const unsavedIds = new WeakMap<Home, string[]>();

function saveAlerts(home: Home, state: AlertState): void {
  const text = JSON.stringify(state);
  try {
    if (text !== JSON.stringify(readAlerts(home))) writeWhole(home.state(ALERTS_FILE), text, { durable: true });
    unsaved.delete(home);
  } catch {
    unsaved.set(home, state.active);
  }
}

function topics({ key, subjects }: Condition): string[] {
  return subjects?.map((subject) => `${key} ${subject}`) ?? [key];
}

function send(home: Home, { id, key, at, text }: Alert, channel: string): Promise<unknown> {
  const other = ALERT_CHANNELS.values(home).find(({ name }) => name === channel);
  if (other) return other.isOn(home) ? other.send(home, { id, key, text }) : Promise.resolve();
  const line = `selfsame (${basename(home.root)}): ${text}`;
  // Slack and compatible services read `text`; Discord reads `content`.
  if (channel === 'webhook') return callAddress(home, 'alerts.webhook', { id, key, at, text: line, content: line });
  if (channel === 'command') return runAlertCommand(home, line);
  return transact(home, (tx) => {
    postMail(tx, 'outbox', { id, from: 'selfsame', at, kind: 'alert', text });
    return tx.commit(`Alert ${id}: ${oneLine(text, 60)}`, 'selfsame');
  });
}

export function newAlert(home: Home, key: string, text: string): Alert {
  const clean = clip(home.secrets().redactWords(text), 1500);
  const pending = ['webhook', 'command', ...activeChannelNames(home), 'outbox'];
  return { id: newMailId(home, 'alert'), key, at: iso(home.now()), text: clean, pending };
}

/** Tries each channel that does not have the alert yet. */
export async function deliverAlert(home: Home, alert: Alert): Promise<void> {
  const errors: string[] = [];
  for (const channel of alert.pending) {
    try {
      await send(home, alert, channel);
      alert.pending = alert.pending.filter((other) => other !== channel);
    } catch (error) {
      errors.push(oneLine(home.secrets().redact(explain(error)), 300));
    }
  }
  alert.error = errors.join('; ').replace(/\.$/, '');
}

/**
 * Alerts the owner to each condition that is new, and retries what has not been delivered. A condition that has gone
 * may alert again when it returns. Returns the new alerts' texts.
 */
export async function raiseAlerts(home: Home, current: Condition[], raising = current): Promise<string[]> {
  if (raising.length === 0 && !hasAlerts(home) && !unsaved.has(home)) return [];
  const lock = await acquire(home.lockPath('alerts'), MINUTE);
  if (!lock) return [];
  try {
    const before = readAlerts(home);
    const told = new Set([...before.active, ...(unsaved.get(home) ?? [])]);
    const fresh = [...Map.groupBy(raising, ({ key }) => key)]
      .filter(([, group]) => group.flatMap(topics).some((topic) => !told.has(topic)))
      .map(([key, group]) => newAlert(home, key, group.map(({ text }) => text).join('\n')));
    const stillTold = current.flatMap(topics).filter((topic) => told.has(topic));
    const active = [...new Set([...stillTold, ...raising.flatMap(topics)])];
    const queue = [...before.queue.filter(({ at }) => home.now() - Date.parse(at) < RETRIED_FOR), ...fresh].slice(
      -MOST_QUEUED,
    );
    saveAlerts(home, { ...before, active, queue });
    if (queue.length > 0) await home.publishBeforeExternalEffect();
    // One old alert at a time, so that a dead webhook cannot hold up the daemon for long.
    for (const alert of new Set([...queue.slice(0, 1), ...fresh])) await deliverAlert(home, alert);
    saveAlerts(home, { ...before, active, queue: queue.filter(({ pending }) => pending.length > 0) });
    return fresh.map(({ text }) => text);
  } finally {
    lock.release();
  }
}

/**
 * Sends notices by every channel but the outbox, once for each id however often this is called. `record` commits them
 * to the outbox, and they are sent even if that fails. Returns false if another process held the lock for too long.
 */
export async function sendOnce(
  home: Home,
  notices: Pick<Alert, 'id' | 'key' | 'text'>[],
  record: () => Promise<void>,
): Promise<boolean> {
  const lock = await acquire(home.lockPath('alerts'), MINUTE);
  if (!lock) return false;
  try {
    const before = readAlerts(home);
    const told = [...(before.sent ?? []), ...(unsavedIds.get(home) ?? [])];
    const pending = ['webhook', 'command', ...activeChannelNames(home)];
    const fresh = notices.flatMap((each) => (told.includes(each.id) ? [] : { ...each, at: iso(home.now()), pending }));
    const sent = [...new Set([...told, ...fresh.map(({ id }) => id)])].slice(-SENT_IDS_KEPT);
    const queue: Alert[] = [...before.queue, ...fresh];
    unsavedIds.set(home, sent);
    saveAlerts(home, { ...before, queue, sent });
    const [recorded] = await Promise.allSettled([record()]);
    await home.publishBeforeExternalEffect();
    const ours = queue.filter(({ id }) => notices.some((each) => each.id === id));
    await Promise.all(ours.map((each) => deliverAlert(home, each)));
    saveAlerts(home, { ...before, queue: queue.filter((each) => each.pending.length > 0), sent });
    if (recorded.status === 'rejected') throw recorded.reason;
    return true;
  } finally {
    lock.release();
  }
}
