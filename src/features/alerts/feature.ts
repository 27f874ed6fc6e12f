import type { Feature } from '../../kernel/api/feature.ts';
import { ALERT_SETTINGS } from './settings.ts';

export const alerts: Feature = { name: 'alerts', settings: ALERT_SETTINGS };
