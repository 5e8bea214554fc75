import { batched, type Store } from "../../store";
import { type Change, type Move, transitionAll } from "../../store/instances";
import { hostResults, type Instance } from "../../store/schema";
import { hostResultOf, type Outcome } from "../market/host-results";

const commit = batched(async (db, reports: (Move & { outcome?: Outcome })[]) => {
  if (!reports.some((report) => report.outcome)) return transitionAll(db, reports);
  return db.transaction(async (transaction) => {
    const moved = await transitionAll(transaction, reports);
    const results = reports.flatMap(({ instance, outcome, at }, index) =>
      moved[index] && outcome ? (hostResultOf(instance, outcome, at) ?? []) : [],
    );
    if (results.length > 0) await transaction.insert(hostResults).values(results);
    return moved;
  });
});

/** `transition` for a worker's report: reports that arrive together share a commit. `outcome` goes on the machine's record. */
export function commitReport({ db, clock }: Store, instance: Instance, change: Change, outcome?: Outcome) {
  return commit(db, { instance, change, outcome, at: clock.now() });
}
