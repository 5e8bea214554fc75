import type { Outputs } from "../../api/client";
import { sum } from "../../lib/sum";
import { perHour, plural } from "../../lib/text";
import { CONDITION_KINDS } from "../../store/shapes/condition-kinds";
import type { FoundManager } from "../remote/find-manager";
import { columns, type OutputOptions, print } from "../terminal/output";

type Status = Outputs["instances"]["summary"] & Omit<Outputs["fleet"]["status"], "checklist">;

export function statusRows(status: Status): string[][] {
  const { counts, dphTotal, caps, credit, inventory, unmanaged, pendingTeardowns, conditions } = status;
  const fleet = Object.entries(counts).flatMap(([state, count]) =>
    count > 0 && state !== "killed" ? [`${count} ${state}`] : [],
  );
  if (pendingTeardowns > 0) fleet.push(`${plural(pendingTeardowns, "teardown")} pending`);
  const unmanagedSpend = `${plural(unmanaged.length, "rental")}, ${perHour(sum(unmanaged, (rental) => rental.billedDph))}`;
  return [
    ["Vast's list", `last read ${inventory.sweptAt ?? "never"}${inventory.known ? "" : "; out of date"}`],
    ["Fleet", fleet.join(", ") || "empty"],
    ["Spend", `${perHour(dphTotal)}, under a cap of ${perHour(caps.maxDph)}`],
    ["Credit", credit === null ? "unknown" : `$${credit.toFixed(2)}`],
    ...(unmanaged.length > 0 ? [["Unmanaged", unmanagedSpend]] : []),
    ...conditions.map(({ kind, message }) => ["Attention", `${CONDITION_KINDS[kind]?.title ?? kind}: ${message}`]),
  ];
}

export async function showRemoteStatus({ client, url }: FoundManager, options: OutputOptions): Promise<void> {
  const { checklist: _, ...fleet } = await client.fleet.status.query();
  const status = { ...(await client.instances.summary.query()), ...fleet };
  const manager = ["Manager", `running at ${url} (${status.demo ? "demo" : "live"})`];
  print(options, { running: true, url, ...status }, columns([manager, ...statusRows(status)]));
}
