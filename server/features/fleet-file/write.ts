import type { Uses } from "../../core/fleet/services";
import { queryOf } from "../../core/workloads/query";
import { saveWorkload } from "../../core/workloads/save";
import { deleteWorkload } from "../../core/workloads/workloads";
import { Refusal } from "../../lib/errors";
import { type Actor, updateSettings } from "../../store";
import { createChannel, deleteChannel, updateChannel } from "../alerts/channels";
import { configureDemand } from "../autopilot/demand/demand";
import { configureScaler } from "../autopilot/scaler/policy";
import type { FleetDocument } from "./document";
import type { FleetFile } from "./schema";
import { type Stored, sameName } from "./stored";
import { type Path, valueAt } from "./tree";

interface Writing {
  document: FleetDocument;
  file: FleetFile;
  stored: Stored;
  prune: boolean;
}

/** What the manager has and a section does not list. A section that is left out lists everything. */
export function unlisted({ file, stored }: Pick<Writing, "file" | "stored">) {
  const lacks = (section: object | null | undefined) => (entry: { name: string }) =>
    section != null && !Object.keys(section).some((name) => sameName(name, entry.name));
  return {
    workloads: stored.workloads.filter(lacks(file.workloads)),
    channels: stored.channels.filter(lacks(file.alerts)),
  };
}

/** Calls the verbs that the API calls, and gives a refusal its place in the file. */
export async function writeFleet(locked: Uses<"redact">, actor: Actor, writing: Writing): Promise<void> {
  const { document, file, stored, prune } = writing;
  async function at(path: Path, verb: () => unknown): Promise<void> {
    try {
      await verb();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // A verb's message begins with the field that it is about, if there is one.
      const [, field = "", rest = ""] = /^([\w.]+):? (.*)$/s.exec(error.message) ?? [];
      const inner = [...path, ...field.split(".")];
      const isField = valueAt(document.values, inner) !== undefined;
      const { message } = document.refusal([
        isField ? { path: inner, message: rest } : { path, message: error.message },
      ]);
      throw new Refusal(error.code, message);
    }
  }

  if (prune) {
    const { workloads, channels } = unlisted(writing);
    for (const { name } of workloads) await at(["workloads"], () => deleteWorkload(locked, actor, name));
    for (const { id } of channels) await deleteChannel(locked, actor, id);
  }
  await updateSettings(locked, actor, file.settings ?? {});

  for (const [name, { scaler, demand, ...fields }] of Object.entries(file.workloads ?? {})) {
    const path = ["workloads", name];
    if ([...stored.ofRuns].some((run) => sameName(run, name))) {
      throw document.refusal([{ path, message: "this workload belongs to a run. Choose another name" }]);
    }
    await at([...path, "filter"], () => queryOf(fields.filter ?? ""));
    await at(path, () => saveWorkload(locked, actor, { ...fields, name }));
    if (demand) await at([...path, "demand"], () => configureDemand(locked, actor, { ...demand, workload: name }));
    if (scaler) await at([...path, "scaler"], () => configureScaler(locked, actor, name, scaler));
  }

  for (const [name, fields] of Object.entries(file.alerts ?? {})) {
    const id = stored.channels.find((channel) => sameName(channel.name, name))?.id;
    await at(["alerts", name], () => {
      if (id !== undefined) return updateChannel(locked, actor, { ...fields, id });
      const { kind, url } = fields;
      if (!kind || !url) throw new Refusal("BAD_REQUEST", "a new channel needs its kind and its url");
      return createChannel(locked, actor, { ...fields, name, kind, url });
    });
  }
}
