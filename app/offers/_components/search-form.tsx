import { Search as SearchIcon } from "lucide-react";
import { useState } from "react";
import { filterProblem } from "@/app/_filter/filter-controls";
import { FilterEditor } from "@/app/_filter/filter-editor";
import { numberText, readNumber } from "@/app/_lib/number-text";
import type { Workload } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { Field } from "@/app/ui/field";
import { Form } from "@/app/ui/form";
import { NumberField } from "@/app/ui/number-field";
import { Select } from "@/app/ui/select";
import { diskGb } from "@/server/core/workloads/schema";
import type { Search } from "./use-search";

type SearchFormProps = {
  workloads: Workload[];
  search: Search;
  searching: boolean;
  onSearch: (search: Search) => void;
  onWorkload: (name: string) => void;
};

/** Vast allows ten searches a minute, so a search is sent only when it is asked for. */
export function SearchForm({ workloads, search, searching, onSearch, onWorkload }: SearchFormProps) {
  const [filter, setFilter] = useState(search.filter);
  const [diskText, setDiskText] = useState(numberText(search.diskGb));
  const [interruptible, setInterruptible] = useState(search.interruptible);
  const workload = workloads.find(({ name }) => name === search.workload);
  const disk = readNumber(diskText, diskGb, "GB");
  const valid = !disk.error && !filterProblem(filter);

  function submit() {
    if (valid && !searching) onSearch({ ...search, filter, interruptible, diskGb: disk.value ?? workload?.diskGb });
  }

  return (
    <Card>
      <Form aria-label="Search offers" className="flex h-full flex-col" onSubmit={submit}>
        <div className="grow p-4">
          <FilterEditor filter={filter} onChange={setFilter} onEnter={submit} />
        </div>
        <div className="grid grid-cols-2 items-start gap-3 border-t px-4 py-3 md:flex md:flex-wrap">
          <Field label="Workload" className="md:w-40">
            <Select
              value={search.workload ?? ""}
              disabled={workloads.length === 0}
              options={[...(workload ? [] : [["", "None"] as const]), ...workloads.map(({ name }) => name)]}
              onChange={onWorkload}
            />
          </Field>
          <Field label="Pricing" className="md:w-32">
            <Select
              value={String(interruptible)}
              options={[
                ["false", "On demand"],
                ["true", "Interruptible"],
              ]}
              onChange={(value) => setInterruptible(value === "true")}
            />
          </Field>
          <NumberField
            label="Disk"
            unit="GB"
            value={diskText}
            onChange={setDiskText}
            error={disk.error}
            className="md:w-24"
          />
          <div className="mt-5.5 flex flex-wrap justify-end gap-2 md:ml-auto">
            {workload && filter !== workload.filter && (
              <Button
                variant="ghost"
                onClick={() => setFilter(workload.filter)}
                className="max-md:order-last max-md:grow"
              >
                Reset filter
              </Button>
            )}
            <Button
              type="submit"
              variant="primary"
              icon={SearchIcon}
              loading={searching}
              disabled={!valid}
              className="max-md:w-full"
            >
              Search
            </Button>
          </div>
        </div>
      </Form>
    </Card>
  );
}
