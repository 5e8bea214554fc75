import { batched, type Store } from "../../store";
import { type Change, type Move, transitionAll } from "../../store/instances";
import type { Instance } from "../../store/schema";

const commit = batched(transitionAll);

/** `transition` for a worker's report: reports that arrive together share a statement. */
export function commitReport({ db, clock }: Store, instance: Instance, change: Change, benchmark?: Move["benchmark"]) {
  return commit(db, { instance, change, benchmark, at: clock.now() });
}
