import type { Feature } from '../../kernel/api/feature.ts';
import { MAIL_PATHS } from './paths.ts';

export const mail: Feature = { name: 'mail', paths: MAIL_PATHS };
