import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Outline } from '../outline.ts';

export interface Notice {
  text: string;
  isError: boolean;
}

export const Shell = createContext<(Outline & { notify(notice: Notice): void }) | undefined>(undefined);

export function useShell() {
  const shell = useContext(Shell);
  if (!shell) throw new Error('A view was drawn outside the shell.');
  return shell;
}

/** Pages are in the fragment, so that the token stays in the address and a bookmark works. */
export function linkTo(page: string, subject?: string): string {
  return `#/${page}${subject === undefined ? '' : `/${encodeURIComponent(subject)}`}`;
}
