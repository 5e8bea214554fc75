import type { CuzkStatus } from "../../../store/shapes/cuzk-status";

export interface CuzkReport {
  id: number;
  /** The last one received, however old. */
  status: CuzkStatus | null;
  at: string | null;
  via: "heartbeat" | "ssh" | null;
  /** Why there is no fresh status, if that is known. */
  error: string | null;
  /** The error is a changed SSH host key, which `cuzk.forgetHostKey` accepts. */
  hostKeyChanged: boolean;
}
