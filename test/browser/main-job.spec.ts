import { expect, WORKLOAD, withOwnProcess } from "./support";
import { row } from "./support/locators";

withOwnProcess(
  "two browsers follow a deploy from its offer to its teardown @both",
  async ({ page, openBrowser, manager, fleet, sim }) => {
    await manager.api.workloads.save.mutate(WORKLOAD);
    await manager.api.settings.update.mutate({ graceSeconds: 1 });
    const offer = sim.addOffer();
    const other = await openBrowser();
    await other.goto("/");
    await page.goto("/offers");
    let reloads = 0;
    for (const browser of [page, other]) browser.on("load", () => reloads++);

    await page.getByRole("button", { name: `Deploy offer ${offer.id}` }).click();
    await page.getByRole("button", { name: "Deploy 1 instance" }).click();
    const link = page.getByRole("list", { name: "Deploy results" }).getByRole("link");
    const id = Number((await link.innerText()).replace("#", ""));
    await page.getByRole("button", { name: "Done" }).click();
    await page.getByRole("navigation").getByRole("link", { name: "Fleet" }).click();

    async function bothShow(text: string | RegExp) {
      for (const browser of [page, other]) await expect(row(browser, id)).toContainText(text);
    }
    const { worker, vastId } = await fleet.rented(id);
    await bothShow("Loading");
    await worker.register.mutate({ label: `C.${vastId}` });
    await bothShow("Registered");
    await worker.paramsDone.mutate({});
    await bothShow("Params done");
    await worker.benchDone.mutate({ rate: 55 });
    await bothShow("Bench done");
    await worker.running.mutate({});
    await bothShow("Running");
    expect(sim.billingDph()).toBeGreaterThan(0);

    sim.exit(vastId);
    await bothShow(/Killed.*exited/);
    await expect.poll(() => sim.billingDph()).toBe(0);
    expect(reloads).toBe(0);
  },
);
