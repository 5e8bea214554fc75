import { useQuery } from "@tanstack/react-query";
import { formatCostPerUnit, formatMoney } from "@/app/_lib/format";
import { type Outputs, trpc } from "@/app/_lib/trpc";

export type Batch = Outputs["tasks"]["batches"]["batches"][number];

export const batchTitle = ({ id, name }: Batch) => name || `Batch ${id}`;
export const openCount = ({ counts }: Batch) => counts.queued + counts.running;

/** A short task costs a fraction of a cent. */
export const formatCost = (dollars: number | null) =>
  dollars && dollars < 0.01 ? formatCostPerUnit(dollars) : formatMoney(dollars);

export const useBatch = (batchId: number) =>
  useQuery(trpc.tasks.batches.queryOptions({ batchId }, { select: ({ batches }) => batches[0] }));
