import { sum } from "../lib/sum";
import { perHour, plural } from "../lib/text";
import { CONDITION_KINDS } from "../store/shapes/condition-kinds";
import { type DataOptions, dataConfig, describeDatabase, withLink } from "./link";
import { columns, print } from "./output";

export function showStatus(options: DataOptions): Promise<void> {
  const config = dataConfig(options);
  return withLink(config, async (link) => {
    const status = await link.run("status");
    const { counts, dphTotal, caps, credit, inventory, unmanaged, pendingTeardowns, conditions } = status;
    const fleet = Object.entries(counts).flatMap(([state, count]) =>
      count > 0 && state !== "killed" ? [`${count} ${state}`] : [],
    );
    if (pendingTeardowns > 0) fleet.push(`${plural(pendingTeardowns, "teardown")} pending`);
    const unwatched = dphTotal > 0 && !status.demo ? ", so nothing is watching rentals that may still bill" : "";
    const unmanagedSpend = `${plural(unmanaged.length, "rental")}, ${perHour(sum(unmanaged, (rental) => rental.billedDph))}`;

    const rows = [
      ["Manager", link.running ? `running at ${link.managerUrl}` : `NOT RUNNING${unwatched}`],
      ["Data", `${describeDatabase(config)} (${status.demo ? "demo" : "live"})`],
      ["Vast's list", `last read ${inventory.sweptAt ?? "never"}${inventory.known ? "" : "; out of date"}`],
      ["Fleet", fleet.join(", ") || "empty"],
      ["Spend", `${perHour(dphTotal)}, under a cap of ${perHour(caps.maxDph)}`],
      ["Credit", credit === null ? "unknown" : `$${credit.toFixed(2)}`],
      ...(unmanaged.length > 0 ? [["Unmanaged", unmanagedSpend]] : []),
      ...conditions.map(({ kind, message }) => ["Attention", `${CONDITION_KINDS[kind].title}: ${message}`]),
    ];
    print(options, { running: link.running, url: link.managerUrl, ...status }, columns(rows));
  });
}
