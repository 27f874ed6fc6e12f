import type { Feature } from '../kernel/api/feature.ts';
import { ENGINE_SECRETS } from './secrets.ts';
import { ENGINE_SETTINGS } from './settings.ts';

export const engines: Feature = { name: 'engines', secrets: ENGINE_SECRETS, settings: ENGINE_SETTINGS };
