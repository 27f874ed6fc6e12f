import type { Feature } from '../kernel/api/feature.ts';
import { ENGINE_SETTINGS } from './settings.ts';

export const engines: Feature = { name: 'engines', settings: ENGINE_SETTINGS };
