import { createToken, listTokens } from "../api/auth/tokens";
import type { Store } from "../store";
import { DEMO_WORKLOAD, VISITOR } from "./seed";

const NAME = "contractor";

/** For the People page to show: a token that ends, and is for one workload. Its secret is thrown away. */
export async function inviteGuest(store: Store): Promise<void> {
  if ((await listTokens(store)).some(({ name }) => name.toLowerCase() === NAME)) return;
  await createToken(store, VISITOR, { name: NAME, role: "operator", expiresAt: "14d", workloads: [DEMO_WORKLOAD] });
}
