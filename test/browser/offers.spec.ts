import { expect, test, WORKLOAD } from "./support";
import { button, expectUsable, rowsOf } from "./support/pages";

test("ranks offers by cost per unit, reviews a deploy and follows each result", async ({
  page,
  sim,
  fleet,
  manager,
  isMobile,
  consoleErrors,
}) => {
  consoleErrors.allow(/412.*deploy\.create/);
  await fleet.run({ gpu_name: "RTX 4090", trueRate: 60, dph_total: 0.4 });
  await fleet.run({ gpu_name: "RTX 3090", trueRate: 20, dph_total: 0.2 });
  await manager.api.settings.update.mutate({ maxInstances: 3 });
  const slow = sim.addOffer({ gpu_name: "RTX 3090", dph_total: 0.25 });
  const fast = sim.addOffer({ gpu_name: "RTX 4090", dph_total: 0.5 });
  sim.addOffer({ gpu_name: "<b>H100</b>", dph_total: 0.1 });

  await page.goto("/offers");
  await expect(rowsOf(page, "Offers")).toHaveText([/RTX 4090.*≈ 60\.0\/h/, /RTX 3090.*≈ 20\.0\/h/, /<b>H100<\/b>/]);
  if (isMobile) await button(page, "Filters and chart prover").click();
  await expect(page.locator(".recharts-scatter-symbol")).toHaveCount(2);
  for (const { id } of [fast, slow]) await page.getByRole("checkbox", { name: `Select offer ${id}` }).check();
  await expectUsable(page);

  await button(page, "Deploy selected").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("This goes over the cap of 3 instances");
  await expect(dialog).toContainText(/\$18\.\d\d a day/);
  await dialog.getByLabel("Minimum rate").fill("40");
  await expect(dialog).toContainText("It must reach 40 an hour to pass the benchmark; 1× RTX 3090 typically makes 20");
  await dialog.getByLabel("Time limit").fill("soon");
  await expect(button(page, "Deploy 2 instances")).toBeDisabled();
  await dialog.getByLabel("Time limit").fill("2,5");
  await expectUsable(page);

  await button(page, "Deploy 2 instances").dblclick();
  const results = rowsOf(page, "Deploy results");
  await expect(results).toHaveText([/#3Loading/, /Failed.*\b3\b/]);
  expect(await fleet.view(3)).toMatchObject({ offerId: fast.id, minRate: 40, limits: { maxHours: 2.5 } });
  await manager.api.settings.update.mutate({ maxInstances: 4 });
  await button(page, "Try 1 again").click();
  await expect(results).toHaveText([/#3Loading/, /#4Loading/]);
  await button(page, "Done").click();
  await expect(rowsOf(page, "Offers").first()).toContainText("Ours: #3");
  await manager.api.instances.kill.mutate({ id: 3 });
  await expect(page.getByRole("checkbox", { name: `Select offer ${fast.id}` })).toBeEnabled();
  await expect(page.getByRole("group", { name: "Selected offers" })).toBeHidden();
});

test("shows a filter's errors as it is typed, and searches only when asked", async ({
  page,
  sim,
  manager,
  isMobile,
}) => {
  await manager.api.workloads.save.mutate(WORKLOAD);
  sim.addOffer({ num_gpus: 1 });
  sim.addOffer({ num_gpus: 4 });
  await page.goto("/offers");
  await expect(rowsOf(page, "Offers")).toHaveCount(2);
  const searches: string[] = [];
  page.on("request", (request) => request.url().includes("offers.search") && searches.push(request.url()));

  if (isMobile) await button(page, "Filters and chart prover").click();
  const filter = page.getByLabel("Filter", { exact: true });
  await filter.fill("num_gpu>=2");
  await expect(page.getByText("Did you mean num_gpus?")).toBeVisible();
  await expect(page.getByRole("form").getByRole("button", { name: "Search" })).toBeDisabled();
  await filter.fill("num_gpus>=2");
  await expect(page.getByLabel("Min GPUs")).toHaveValue("2");
  await page.getByLabel("GPU models").pressSequentially("RTX 4090, RTX 5090");
  await expect(filter).toHaveValue("num_gpus>=2 gpu_name in [RTX_4090,RTX_5090]");

  await filter.press("Enter");
  await expect(rowsOf(page, "Offers")).toHaveText([/4× RTX 4090/]);
  expect(searches).toHaveLength(1);
  await expect(page).toHaveURL(/filter=/);
  await page.reload();
  await expect(rowsOf(page, "Offers")).toHaveText([/4× RTX 4090/]);
});

test("hides, bans and unbans a machine @desktop", async ({ page, sim, fleet }) => {
  const { id } = await fleet.run({ machine_id: 7001 });
  const shared = sim.addOffer({ machine_id: 7001 });
  const other = sim.addOffer({ machine_id: 7002 });
  async function choose(offerId: number, action: string) {
    await button(page, `Actions for offer ${offerId}`).click();
    await page.getByRole("menuitem", { name: action }).click();
  }

  await page.goto("/offers");
  await choose(other.id, "Hide this machine");
  await page.reload();
  await expect(rowsOf(page, "Offers")).toHaveText([/m7001/]);

  await choose(shared.id, "Ban this machine");
  await expect(rowsOf(page, "Instances to be killed")).toHaveText([new RegExp(`#${id}prover`)]);
  await button(page, "Ban machine 7001 and kill 1").click();
  await fleet.reaches(id, "killed");
  await page.getByRole("switch", { name: "Show banned and hidden (2)" }).check();
  await expect(button(page, `Deploy offer ${shared.id}`)).toBeHidden();
  await choose(shared.id, "Unban this machine");
  await expect(button(page, `Deploy offer ${shared.id}`)).toBeVisible();
});

test("bids, and rents once when the reply to a deploy is lost @desktop", async ({
  page,
  sim,
  fleet,
  manager,
  consoleErrors,
}) => {
  consoleErrors.allow(/ERR_FAILED.*deploy\.create/);
  await manager.api.workloads.save.mutate(WORKLOAD);
  const offer = sim.addOffer({ min_bid: 0.2 });
  await page.route(/deploy\.create/, (route) => route.fetch().then(() => route.abort()), { times: 1 });

  await page.goto("/offers?bid=true");
  await button(page, `Deploy offer ${offer.id}`).click();
  await expect(page.getByRole("dialog")).toContainText("bid $0.220/h");
  await button(page, "Deploy 1 instance").click();
  await expect(rowsOf(page, "Deploy results")).toHaveText([/#1Loading/]);
  expect(await fleet.view(1)).toMatchObject({ bid: 0.22 });
  expect(sim.rentals()).toHaveLength(1);
});

test("rents only the workload and the price that it showed @desktop", async ({
  page,
  sim,
  fleet,
  manager,
  consoleErrors,
}) => {
  consoleErrors.allow(/(404|409).*deploy\.create/);
  await manager.api.workloads.save.mutate(WORKLOAD);
  const [rising, leaving] = [0.164, 0.2].map((dph_base) => sim.addOffer({ dph_base, storage_cost: 0 }));
  await page.goto("/offers");
  for (const { id } of [rising, leaving]) await page.getByRole("checkbox", { name: `Select offer ${id}` }).check();
  sim.reprice(rising.id, 0.3);
  await manager.api.offers.search.query({ workload: WORKLOAD.name, fresh: true });

  await button(page, "Deploy selected").click();
  await expect(rowsOf(page, "Offers to deploy").first()).toContainText("was $0.164/h, now$0.300/h");
  await expect(button(page, "Deploy 2 instances")).toBeDisabled();
  await page.getByLabel("Accept the higher price").check();
  await manager.api.workloads.save.mutate({ name: "another", image: "example/other:1" });
  await expect(page.locator("option", { hasText: "another" })).toBeAttached();
  await manager.api.workloads.save.mutate({ ...WORKLOAD, image: "example/prover:2" });
  await expect(button(page, "Deploy 2 instances")).toBeDisabled();
  await page.getByLabel("Deploy example/prover:2").check();
  sim.reprice(rising.id, 0.9);
  sim.removeOffer(leaving.id);
  await button(page, "Deploy 2 instances").click();
  await expect(rowsOf(page, "Deploy results")).toHaveText([/Price rose.*\$0\.300\/h to \$0\.900\/h/, /Gone/]);
  await expect(button(page, /Try . again/)).toBeHidden();
  await button(page, "Deploy at $0.900/h").click();
  await fleet.rented(1);
  expect(await fleet.view(1)).toMatchObject({ workload: WORKLOAD.name, dphTotal: 0.9 });
  await button(page, "Done").click();
  await expect(rowsOf(page, "Offers")).toHaveText([/Ours: #1/, /Unavailable/]);

  await page.goto("/offers?workload=nonsense");
  await expect(page.getByText("There is no workload named nonsense")).toBeVisible();
  await expect(button(page, /^Deploy offer/)).toHaveCount(0);
});

const inLargeMarket = test.extend({ simOptions: { machines: 3_000 } });

inLargeMarket(
  "finds the best value, and keeps the last offers once the rows are spent",
  async ({ page, sim, fleet, isMobile }) => {
    await fleet.run({ gpu_name: "RTX 5090", trueRate: 500 });
    await page.goto("/offers");
    await expect(page.getByText(/More offers match than these \d+ cheapest/)).toBeVisible();
    await expect(page.getByText(`${sim.searchRows()} of 20,000 search rows used`)).toBeVisible();
    await expect(rowsOf(page, "Offers").first()).not.toContainText("RTX 5090");

    await button(page, "Find best value").dblclick();
    await expect(page.getByText("the 10 offers with the lowest cost per unit")).toBeVisible();
    await expect(rowsOf(page, "Offers").first()).toContainText("RTX 5090");

    sim.quirks.searchRowsPerDay = 0;
    if (isMobile) await button(page, "Filters and chart prover").click();
    await page.getByRole("form").getByRole("button", { name: "Search" }).click();
    await expect(page.getByText(/spent, until 00:00 UTC.*last offers seen/)).toBeVisible();
    await expect(page.getByText(/Search rows spent · reset in/)).toBeVisible();
    await expect(rowsOf(page, "Offers").first()).toContainText("RTX 5090");
    await expectUsable(page);
  },
);
