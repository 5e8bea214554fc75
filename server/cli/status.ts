import { statusRows } from "./daily/status";
import { type DataOptions, dataConfig, describeDatabase, withLink } from "./link";
import { columns, print } from "./terminal/output";

export function showStatus(options: DataOptions): Promise<void> {
  const config = dataConfig(options);
  return withLink(config, async (link) => {
    const status = await link.run("status");
    const unwatched = status.dphTotal > 0 && !status.demo ? ", so nothing is watching rentals that may still bill" : "";
    const rows = [
      ["Manager", link.running ? `running at ${link.managerUrl}` : `NOT RUNNING${unwatched}`],
      ["Data", `${describeDatabase(config)} (${status.demo ? "demo" : "live"})`],
      ...statusRows(status),
    ];
    print(options, { running: link.running, url: link.managerUrl, ...status }, columns(rows));
  });
}
