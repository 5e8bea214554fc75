/** A closed laptop must not bill for a week. */
export const LINKED_SELF_STOP_MINUTES = 30;

/** Marks the address of a worker whose calls come down an SSH link. Vast echoes it, so it outlives a lost row. */
export const LINK_PATH = "/ssh";
export const linkUrl = (port: number | "%") => `http://127.0.0.1:${port}${LINK_PATH}`;

const LINK_URL = /^http:\/\/127\.0\.0\.1:(\d+)\/ssh$/;

/** The port in its container that leads to the manager, or null if its worker calls a public address. */
export const linkPortOf = (managerUrl: string | null) => Number(LINK_URL.exec(managerUrl ?? "")?.[1]) || null;

export const isLinked = ({ managerUrl }: { managerUrl: string | null }) => linkPortOf(managerUrl) !== null;

/** A link that is down while Vast shows the container up. */
export interface LinkTrouble {
  /** Unix milliseconds. */
  since: number;
  /** Null during the first try. */
  problem: string | null;
  hostKeyChanged: boolean;
}
