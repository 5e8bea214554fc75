import type { Boot } from "../../api/routes/trial-witness";

/** Whatever hears a trial's rental: the running manager, or the command in its place. */
export interface Witness {
  /** What the rental is to call. */
  url: string;
  boots(vastId: number): Promise<Boot[]>;
  /** What is known of why no call has come. */
  silence(): string;
}
