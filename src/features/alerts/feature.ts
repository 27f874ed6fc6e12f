import type { Feature } from '../../kernel/api/feature.ts';
import { ALERT_SECRETS } from './secrets.ts';
import { ALERT_SETTINGS } from './settings.ts';

export const alerts: Feature = { name: 'alerts', secrets: ALERT_SECRETS, settings: ALERT_SETTINGS };
