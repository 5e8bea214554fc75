import { useState } from "react";
import { z } from "zod";
import { plural } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { api } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { Textarea } from "@/app/ui/textarea";
import { EXEC_LIMITS } from "@/server/store/shapes/execs";
import { ExecResult } from "./exec-result";
import { closeOrderRequest, ORDERS, type OrderRequest } from "./orders";
import { type Failure, sendOrders } from "./send-orders";

/** Each has its output on screen, and a query of its own. */
const MOST_INSTANCES = 100;
const RULES = { timeoutSeconds: z.number().positive().max(EXEC_LIMITS.mostSeconds) };
const WORDS = { timeoutSeconds: { label: "Time limit", unit: "s" } };

export default function ExecDialog({ ids, stillMeant = () => true }: OrderRequest) {
  const wanted = new Set(ids);
  const targets = (useInstances() ?? []).filter(
    (each) => wanted.has(each.id) && ORDERS.exec.appliesTo(each) && stillMeant(each),
  );
  const form = useEdits({ command: "", timeoutSeconds: EXEC_LIMITS.usualSeconds }, RULES, WORDS);
  const [sending, setSending] = useState(false);
  const [sent, setSent] = useState<{ id: number; execId: number }[]>([]);
  const [failures, setFailures] = useState<Failure[]>([]);
  const [closed] = useState(() => new AbortController());
  const { command } = form.values;
  const isTooLong = command.length > EXEC_LIMITS.commandLength;
  const isTooMany = targets.length > MOST_INSTANCES;

  async function send() {
    setSending(true);
    setSent([]);
    setFailures([]);
    async function sendOne(id: number) {
      const { execId } = await api.instances.exec.mutate({ id, ...form.values });
      setSent((before) => [...before, { id, execId }]);
    }
    const inOrder = targets.map(({ id }) => id).sort((a, b) => a - b);
    setFailures(await sendOrders(inOrder, sendOne, closed.signal));
    setSending(false);
  }

  function close() {
    closed.abort();
    closeOrderRequest();
  }

  return (
    <Dialog
      size="lg"
      title={`Run a command on ${ids.length === 1 ? `instance #${ids[0]}` : plural(targets.length, "instance")}`}
      description="It runs in sh, beside the job and with its variables. The event log shows the command to everyone, and its output to operators."
      onClose={close}
      submit={{
        label: "Run",
        cancelLabel: sent.length > 0 ? "Close" : undefined,
        run: send,
        loading: sending,
        disabled: targets.length === 0 || !command.trim() || !form.valid || isTooLong || isTooMany,
      }}
    >
      <div className="grid gap-3 md:grid-cols-[minmax(0,1fr)_7rem]">
        <Field label="Command" error={isTooLong && `Enter at most ${plural(EXEC_LIMITS.commandLength, "character")}`}>
          <Textarea
            rows={2}
            placeholder="nvidia-smi"
            spellCheck={false}
            autoCapitalize="off"
            autoCorrect="off"
            className="font-mono"
            {...form.bind("command")}
          />
        </Field>
        <NumberField {...WORDS.timeoutSeconds} {...form.bindNumber("timeoutSeconds")} />
      </div>
      {isTooMany && <Notice tone="warn">Select at most {MOST_INSTANCES} instances for a command.</Notice>}
      {targets.length < ids.length && (
        <p className="text-muted">Left out: {plural(ids.length - targets.length, "instance")} with no worker up.</p>
      )}
      {failures.length > 0 && (
        <div role="alert">
          <Notice tone="danger" title={`Not confirmed for ${plural(failures.length, "instance")}.`}>
            {failures.map(({ id, message }) => (
              <p key={id}>{`#${id}: ${message}`}</p>
            ))}
          </Notice>
        </div>
      )}
      {sent.map(({ id, execId }) => (
        <ExecResult key={execId} instanceId={id} execId={execId} />
      ))}
    </Dialog>
  );
}
