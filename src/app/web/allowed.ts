// All that a page may call, each with the parameters that it may give. None takes a command, a setting or a secret.

export const READS = {
  status: [],
  log: ['limit', 'before'],
  show: ['id', 'diff'],
  spending: ['days'],
  'outbox list': [],
  'directive list': [],
  'bet list': [],
  'bet graveyard': [],
  'task list': ['limit', 'all'],
  'task show': ['id'],
  'nights list': ['limit'],
  'nights show': ['id'],
  'bud list': [],
  'life lineage': [],
  search: ['query', 'limit', 'tier'],
  recall: ['note'],
  why: ['note'],
  'memory tiers': [],
  'memory graph': ['note'],
  'memory growth': ['days'],
} as const;

/** Only by its key can a claim be closed, a suggestion filed, a held change applied or an action approved. */
export const WRITES = {
  wake: [],
  pause: [],
  resume: [],
  send: ['text'],
  answer: ['id', 'text'],
  'outbox done': ['id'],
  'directive add': ['text', 'standing'],
  'directive cancel': ['id'],
  'directive reopen': ['id'],
  'bet lift': ['slot'],
} as const;

/** These change the self, of which a bud has only a copy. */
export const NOT_AT_A_BUD: (keyof typeof WRITES)[] = [
  'directive add',
  'directive cancel',
  'directive reopen',
  'bet lift',
];

/** A wake is the daemon's to run. */
export const FIXED: Record<string, object> = { wake: { queue: true } };
