import type { Feature } from '../../kernel/api/feature.ts';
import { SEARCH_SECRETS } from './secrets.ts';
import { SEARCH_SETTINGS } from './settings.ts';

export const search: Feature = { name: 'search', secrets: SEARCH_SECRETS, settings: SEARCH_SETTINGS };
