import type { Scope, Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { BILLED_COLUMNS, billedDph } from "./billing";
import { isReady } from "./faults";
import { summarize } from "./summary";
import { isListed, RATE_COLUMNS, toRateView } from "./view";

const COLUMNS = [...BILLED_COLUMNS, ...RATE_COLUMNS, "numGpus"] as const;

/** Of what `listInstances` gives, from a quarter of its columns. */
export async function readSummary({ db, clock }: Store, scope: Scope = null) {
  const rows = await scanInstances(db, COLUMNS, isListed(clock.now(), scope));
  return summarize(
    rows.map((row) => Object.assign(row, toRateView(row), { ready: isReady(row), billedDph: billedDph(row) })),
  );
}
