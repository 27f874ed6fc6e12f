import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const REMINDER_PATHS: PathsDeclaration = {
  places: [
    { path: 'outbox/reminders', zone: 'record' },
    { path: 'ledger/reminders.json', zone: 'record' },
  ],
};
