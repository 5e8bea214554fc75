import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { formatNumber } from "@/app/_lib/format";
import { api } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Form } from "@/app/ui/form";
import { Input } from "@/app/ui/input";
import type { Batch } from "./batch";

/** Ids rise by at least one a row, so each guess lands on the row or short of it. Tasks added later cost a guess more. */
async function idOfRow(batchId: number, row: number, after?: number): Promise<number> {
  const [task] = (await api.tasks.list.query({ batchId, after, limit: 1 })).tasks;
  if (!task) throw new Error(`The batch has no row ${formatNumber(row)}.`);
  return task.place >= row ? task.id : idOfRow(batchId, row, task.id + (row - task.place) - 1);
}

export function GoToRow({ batch, onFound }: { batch: Batch; onFound: (id: number) => void }) {
  const [text, setText] = useState("");
  const find = useMutation({
    async mutationFn() {
      const row = Number(text.replace(/[\s,.](?=\d{3}\b)/g, ""));
      if (!Number.isInteger(row) || row < 1 || row > batch.total)
        throw new Error(`Enter a row from 1 to ${formatNumber(batch.total)}.`);
      return idOfRow(batch.id, row);
    },
  });
  return (
    <Form
      onSubmit={() => find.mutate(undefined, { onSuccess: onFound })}
      className="flex items-center gap-2 max-md:w-full"
    >
      <Input
        aria-label="Go to row"
        placeholder="Go to row"
        inputMode="numeric"
        maxLength={12}
        value={text}
        onChange={setText}
        className="md:w-28"
      />
      <Button type="submit" size="sm" loading={find.isPending}>
        Go
      </Button>
    </Form>
  );
}
