import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, WORKLOAD } from "./support";
import { region, row } from "./support/locators";
import { button, expectUsable } from "./support/pages";

const { name } = WORKLOAD;
const [NEW, BROKEN] = ["example/prover:2", "example/prover:typo"];
const phaseSeconds = { fetch: 0.1, benchmark: 0.1, start: 0.1 };
test.use({ simOptions: { workers: true, heartbeatSeconds: 0.3, phaseSeconds } });

const listed = async (manager) =>
  (await manager.api.instances.list.query({})).instances.filter(({ state }) => state !== "killed");
const readyIds = async (manager) => (await listed(manager)).flatMap(({ ready, id }) => (ready ? id : [])).sort();

/** Simulated workers that run by themselves, and as many offers again and two more. */
async function startWorkers({ manager, sim }, count) {
  await manager.api.workloads.save.mutate({ ...WORKLOAD, diskGb: 250 });
  const offer = { gpu_name: "RTX 4090", dph_total: 0.3, trueRate: 60 };
  const offers = Array.from({ length: 2 * count + 2 }, () => sim.addOffer(offer));
  for (const { id } of offers.slice(0, count)) await manager.api.deploy.create.mutate({ offerId: id, workload: name });
  await expect.poll(() => readyIds(manager)).toHaveLength(count);
}

/** Gives the lowest count of running workers that a Fleet page has shown since, or that the API had ready. */
async function watchCapacity(page, manager) {
  await page.goto("/");
  const running = page.getByRole("group", { name: "Filter by state" }).getByRole("button", { name: /^Running/ });
  await running.evaluate((counter) => {
    const read = () => Number(counter.textContent.replace(/\D/g, ""));
    window.counts = [read()];
    new MutationObserver(() => window.counts.push(read())).observe(counter, { subtree: true, characterData: true });
  });
  const ready = [];
  let isWatching = true;
  const polling = (async () => {
    for (; isWatching; await sleep(25)) ready.push((await readyIds(manager)).length);
  })();
  polling.catch(() => {});
  return async () => {
    isWatching = false;
    await polling;
    const shown = await page.evaluate(() => window.counts);
    return { fewest: Math.min(...shown, ...ready), most: Math.max(...shown) };
  };
}

async function saveImage(page, image) {
  await page.getByRole("tab", { name: "Settings" }).click();
  await page.getByLabel("Image", { exact: true }).fill(image);
  await button(page, "Save").click();
  await expect(page.getByRole("link", { name: "5 outdated instances" })).toBeInViewport();
  await button(page, `Roll out ${name}`).click();
}

test("rolls five workers to a new image with five ready throughout, and a broken image stops by itself @desktop", async ({
  page,
  manager,
  sim,
  openBrowser,
}) => {
  sim.quirks.brokenImages = [BROKEN];
  await manager.api.settings.update.mutate({ graceSeconds: 1 });
  await startWorkers({ manager, sim }, 5);
  const fleetPage = await openBrowser();
  const capacity = await watchCapacity(fleetPage, manager);
  const panel = region(page, `Rollout of ${name}`);
  const images = () => sim.rentals().map(({ image }) => image);

  await page.goto(`/workloads?name=${name}`);
  await saveImage(page, NEW);
  await expect(fleetPage.getByRole("img", { name: "Outdated" }).first()).toBeVisible();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("It replaces 5 instances");
  await expect(dialog.locator("ins")).toContainText(NEW);
  await dialog.getByLabel("At a time").fill("2");
  await dialog.getByLabel("Watch each new worker").fill("0");
  await expectUsable(page);
  await button(page, "Roll out revision 2").dblclick();
  await page.getByRole("tab", { name: "Revisions" }).click();
  await expect(panel).toContainText("The rollout of revision 2 is done 5 workers moved to it");
  await expect.poll(images).toEqual(Array(5).fill(NEW));
  const five = await readyIds(manager);

  await saveImage(page, BROKEN);
  await button(page, "Roll out revision 3").click();
  await expect(panel).toContainText(/has stopped.*manifest for example\/prover:typo not found/);
  await expect(region(fleetPage, "Needs attention")).toContainText("A rollout has stopped");
  await expect.poll(images).toEqual(Array(5).fill(NEW));
  await expectUsable(page);

  await button(page, "Roll back to revision 2").dblclick();
  await expect(page.getByLabel("Image", { exact: true })).toHaveValue(NEW);
  await expect(region(fleetPage, "Needs attention")).toContainText("Nothing needs your attention");
  expect([await readyIds(manager), (await manager.api.hosts.bans.query()).bans]).toEqual([five, []]);
  const { fewest, most } = await capacity();
  expect([fewest, most > 5]).toEqual([5, true]);
});

test("shows each revision's differences with secrets hidden, and refuses a rollback over someone else's save", async ({
  page,
  manager,
  consoleErrors,
}) => {
  consoleErrors.allow(/status of 409/);
  const save = (fields) => manager.api.workloads.save.mutate({ name, ...fields });
  await save({ ...WORKLOAD, env: { KEY: "first-secret" }, commands: { run: "cd /work\nprove <old>" } });
  await save({ setEnv: { KEY: "second-secret" }, commands: { run: "cd /work\nprove <new>" } });
  await page.goto("/workloads");
  await page.getByRole("link", { name: "Revisions" }).click();

  const second = page.getByRole("listitem", { name: "Revision 2" });
  await expect(second).toContainText("Environment KEYHidden value, changed");
  await expect(second.locator("del, ins")).toHaveText(["−prove <old>", "+prove <new>"]);
  await expectUsable(page);

  await button(page, "Roll back").click();
  await expect(page.getByRole("dialog").locator("ins")).toContainText("prove <old>");
  await save({ image: NEW });
  await button(page, "Roll back to revision 1").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("meanwhile");
});

test("copies a workload, and keeps unsaved edits when someone else renames it @desktop", async ({ page, manager }) => {
  await manager.api.workloads.save.mutate(WORKLOAD);
  await page.goto(`/workloads?name=${name}`);
  await button(page, "Copy").click();
  await page.getByRole("dialog").getByRole("button", { name: "Copy" }).dblclick();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("prover copy");

  await page.getByLabel("Disk (GB)").fill("77");
  await manager.api.workloads.rename.mutate({ name: "prover copy", to: "second" });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("second");
  await expect(page).toHaveURL(/name=second/);
  await button(page, "Rename").click();
  await page.getByLabel("New name").fill("third");
  await page.getByLabel("New name").press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("third");
  await button(page, "Save").click();
  await expect(button(page, "Save")).toBeHidden();
  const { workloads } = await manager.api.workloads.list.query();
  expect(workloads).toMatchObject([{ name }, { name: "third", diskGb: 77 }]);
});

test("runs a command on a selection, and reboots a worker from its page @phone", async ({ page, manager, sim }) => {
  sim.quirks.rebootSeconds = 2;
  await startWorkers({ manager, sim }, 2);
  const choose = async (action) => {
    await button(page, "More actions").click();
    await page.getByRole("menuitem", { name: action }).click();
  };
  await page.goto("/");
  for (const id of [1, 2]) await row(page, id).getByRole("checkbox").check();
  await choose("Run command");
  await page.getByLabel("Command", { exact: true }).fill("nvidia-smi");
  await button(page, "Run").dblclick();
  for (const id of [1, 2]) await expect(region(page, `Output of #${id}`)).toContainText("Exit status 0GPU 0: RTX 4090");
  await expectUsable(page);

  await page.goto("/instances/1");
  await button(page, "Show output").click();
  await expect(region(page, "Output of #1")).toContainText("RTX 4090");
  await button(page, "Done").click();
  await choose("Reboot");
  await button(page, "Reboot instance #1").click();
  await expect(region(page, "Timeline")).toContainText("The worker is back from its reboot");
});
