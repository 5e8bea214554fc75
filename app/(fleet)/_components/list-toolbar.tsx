import clsx from "clsx";
import { SlidersHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { SORTS } from "@/app/_instance/select-instances";
import { Checkbox } from "@/app/ui/checkbox";
import { IconButton } from "@/app/ui/icon-button";
import { SearchInput } from "@/app/ui/input";
import { Select } from "@/app/ui/select";
import { SortSelect } from "@/app/ui/sort-select";
import { useFleetFilters } from "./use-fleet-filters";

export function ListToolbar({ workloads, children }: { workloads: string[]; children: ReactNode }) {
  const [filters, setFilters] = useFleetFilters();
  const [expanded, setExpanded] = useState(false);
  const open = expanded || filters.workload !== "" || filters.doubtful;
  return (
    <div className="flex flex-wrap items-center gap-2 border-b p-2">
      <SearchInput
        label="Search instances"
        placeholder="Search id, GPU, place"
        value={filters.q}
        onChange={(q) => setFilters({ q })}
        className="grow basis-40 lg:max-w-80"
      />
      <IconButton
        variant="secondary"
        label="Filter and sort"
        icon={SlidersHorizontal}
        aria-expanded={open}
        onClick={() => setExpanded(!expanded)}
        className="lg:hidden"
      />
      <div className={clsx("flex flex-wrap items-center gap-2 max-lg:w-full lg:grow", !open && "max-lg:hidden")}>
        <Select
          aria-label="Workload"
          value={filters.workload}
          options={[["", "All workloads"], ...[...new Set([...workloads, filters.workload])].filter(Boolean).sort()]}
          onChange={(workload) => setFilters({ workload })}
          className="max-lg:grow max-lg:basis-24 lg:w-40"
        />
        <SortSelect
          columns={SORTS}
          sort={{ key: filters.sort, descending: filters.desc }}
          onSort={({ key, descending }) => setFilters({ sort: key, desc: descending })}
          className="grow basis-40 lg:hidden"
        />
        <Checkbox
          label="In doubt only"
          checked={filters.doubtful}
          onChange={(doubtful) => setFilters({ doubtful })}
          className="px-1.5"
        />
        <div className="flex grow items-center justify-end gap-2 pr-2 text-muted text-xs">{children}</div>
      </div>
    </div>
  );
}
