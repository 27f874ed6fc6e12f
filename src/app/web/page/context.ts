import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Outline } from '../outline.ts';

export interface Notice {
  text: string;
  isError: boolean;
}

/** The context that every view is drawn in: the home's `Outline`, and a way to show a notice. */
export const Shell = createContext<(Outline & { notify(notice: Notice): void }) | undefined>(undefined);

export function useShell() {
  const shell = useContext(Shell);
  if (!shell) throw new Error('A view was drawn outside the shell.');
  return shell;
}

/**
 * The link to a page. Pages are named in the URL's fragment, so that the token stays in the address and a bookmark
 * works.
 */
export function linkTo(page: string, subject?: string): string {
  return `#/${page}${subject === undefined ? '' : `/${encodeURIComponent(subject)}`}`;
}
