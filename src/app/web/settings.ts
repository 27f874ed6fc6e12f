import { parseFlag } from '../../base/text/document.ts';
import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const port = type.scalar('auto, off, or a port from 1 to 65535', (text) => {
  if (/^\d+$/.test(text)) return type.within(Number(text), 1, 65_535);
  return text.toLowerCase() === 'auto' ? 'auto' : parseFlag(text) === false ? 'off' : undefined;
});

const hostName = type.scalar('a host name with no scheme or port, such as agent.example.org', (text) =>
  /^[a-z\d]([a-z\d.-]*[a-z\d])?$/i.test(text) ? text.toLowerCase() : undefined,
);

const table = {
  'web.port': setting(port, 'auto', 'Where the daemon serves the dashboard. auto picks a port and keeps to it.'),
  'web.hosts': setting(type.listOf(hostName), [], 'Names under which a tunnel or a proxy may pass requests on to it.'),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const WEB_SETTINGS: SettingsDeclaration = { table };
