import type { Feature } from '../../kernel/api/feature.ts';
import { SEARCH_SETTINGS } from './settings.ts';

export const search: Feature = { name: 'search', settings: SEARCH_SETTINGS };
