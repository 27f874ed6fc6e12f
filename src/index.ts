import { FEATURES } from './features.ts';
import { Home } from './home/home.ts';
import { systemRuntime } from './home/runtime.ts';
import type { Memory, MemoryOptions } from './search/interface.ts';
import { allOperations } from './wake/feature.ts';
import { callAsClient, type Operation } from './wake/operation.ts';

export type { Hit, Memory, MemoryOptions, Note, NoteToSave, SavedNote, SearchOptions } from './search/interface.ts';

/** The memory of the home at or around `folder`. It holds nothing open, so there is nothing to close. */
export function openMemory(folder: string, { onWarning }: MemoryOptions = {}): Memory {
  const reader = { home: Home.find(folder, systemRuntime), features: FEATURES };
  const call = async <Data>(name: string, input: object): Promise<Data> => {
    const operation = allOperations(FEATURES).find((each) => each.name === name) as Operation;
    const { data, warnings = [] } = await callAsClient(reader, operation, input);
    for (const warning of warnings) onWarning?.(warning);
    return data as Data;
  };
  return {
    search: (query, { tier = [], area = [], ...rest } = {}) =>
      call('search', { ...rest, query, tier: [tier].flat(), area: [area].flat() }),
    recall: (note) => call('recall', { note }),
    remember: (note) => call('remember', note),
  };
}
