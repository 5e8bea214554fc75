import { expect, test, WORKLOAD } from "./support";
import { region, stat } from "./support/locators";
import { button, expectUsable, rowsOf, viewerToken } from "./support/pages";

const workload = WORKLOAD.name;

test("submits a spreadsheet once, though the first answer is lost", async ({ page, manager, consoleErrors }) => {
  await manager.api.workloads.save.mutate(WORKLOAD);
  await page.goto("/tasks/new");
  await page.getByRole("radio", { name: "Template and table" }).check();
  const command = 'render "$input_file" $seed $model';
  await page.getByLabel("Command", { exact: true }).fill(command);
  const buffer = Buffer.from('\ufeffRenders;\r\nInput File;seed\r\n"a;\r\n$(id)";007\r\nb;8\r\n');
  await page.locator("input[type=file]").setInputFiles({ name: "renders.csv", mimeType: "text/csv", buffer });
  await expect(region(page, "Preview")).toContainText(/\$model is not a column.*Input File → \$input_file/);
  await expect(page.getByText("These tasks would wait.")).toBeVisible();
  await page.getByLabel("Switch it to auto").check();
  await expect(button(page, "Submit 2 tasks")).toBeDisabled();
  await page.getByLabel("Most instances").fill("2");
  await expectUsable(page);

  consoleErrors.allow(/net::ERR_/);
  await page.route("**/tasks.submit", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Submit 2 tasks").dblclick();
  await button(page, "Send again").click();
  await expect(rowsOf(page, "Tasks")).toHaveCount(2);
  expect((await manager.api.tasks.list.query({})).tasks).toMatchObject([
    { command, env: { input_file: "a;\n$(id)", seed: "007" } },
    { command, env: { input_file: "b", seed: "8" } },
  ]);
  expect(await manager.api.scaler.get.query({ workload })).toMatchObject({ mode: "auto", maxInstances: 2 });
});

test("follows a batch live, and retries and cancels its tasks @desktop", async ({
  page,
  manager,
  fleet,
  openBrowser,
}) => {
  const { worker } = await fleet.deploy();
  const tasks = Array.from({ length: 120 }, (_, index) => ({ command: `work ${index + 1}` }));
  const { batchId, ids } = await manager.api.tasks.submit.mutate({ workload, tasks, maxAttempts: 1 });
  const [bootId, first] = ["boot", { id: ids[0] as number, attempt: 1 }];
  await worker.register.mutate({ bootId, script: 4 });
  await worker.paramsDone.mutate({});
  await worker.benchDone.mutate({ rate: 60 });
  await worker.running.mutate({});
  await worker.syncTasks.mutate({ bootId, held: [] });

  await page.goto(`/tasks?batch=${batchId}`);
  await page.getByLabel("Go to row").fill("101");
  await button(page, "Go").click();
  await expect(rowsOf(page, "Tasks").first()).toContainText("work 101");
  await page.getByRole("tab", { name: "Running 1" }).click();
  await page.getByRole("link", { name: `Task ${first.id}`, exact: true }).click();
  await expect(region(page, "Log")).toContainText("no output");
  const ended = { exitCode: 3, seconds: 2 };
  await worker.syncTasks.mutate({ bootId, held: [{ ...first, base64: btoa("<b>broken</b>\n"), ended }] });
  await expect(page.getByRole("log")).toContainText("<b>broken</b>");
  await expect(stat(page, "Exit code")).toContainText("3");

  await page.goBack();
  await button(page, "Cancel batch").click();
  await expect(page.getByRole("dialog")).toContainText("This stops 1 running task.");
  await button(page, "Cancel 119 tasks").click();
  await button(page, "Retry…").click();
  await button(page, "Retry 1 task").click();
  await expect(page.getByRole("tablist")).toContainText(/Failed 0.*Queued 1.*Cancelled 119/);

  const viewer = await openBrowser(await viewerToken(manager));
  await viewer.goto(`/tasks?batch=${batchId}`);
  await expect(rowsOf(viewer, "Tasks")).toHaveCount(50);
  await expect(viewer.getByRole("main")).not.toContainText("work 1");
  await expect(viewer.getByRole("button", { name: /Cancel|Retry/ })).toHaveCount(0);
});
