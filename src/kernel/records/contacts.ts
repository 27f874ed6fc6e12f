// The hosts that a wake has reached. Each is on disk before anything from it gets to the wake.

import type { RunFolder } from './run-folder.ts';

/** The name under which contacts are stored among a run folder's requests. */
export const CONTACTS = 'contacts';

/** One wake records at most this many outside hosts, and as many of the others. */
const MOST_OF_A_KIND = 50;

export function contactRecorder(run: RunFolder): (contact: Contact) => void {
  const familiar = new Set<string>();
  const outside = new Set<string>();
  return (contact) => {
    const known = contact.isOutside ? outside : familiar;
    if (known.has(contact.host) || known.size >= MOST_OF_A_KIND) return;
    run.store({ operation: CONTACTS, request: contact });
    known.add(contact.host);
  };
}

/** Each host once, without the usual port of HTTPS. */
export function hostNames(contacts: Contact[]): string[] {
  return [...new Set(contacts.map(({ host }) => host.replace(/:443$/, '')))];
}

export function outsideHosts(contacts: Contact[]): string[] {
  return hostNames(contacts.filter(({ isOutside }) => isOutside));
}

/** A host that a program has reached. */
export interface Contact {
  /** With its port. */
  host: string;
  /** The host is none of these: the engine's own server, a package registry, a workspace's git origin. */
  isOutside: boolean;
}
