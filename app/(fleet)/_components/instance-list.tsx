import { Plus, SearchX, Server } from "lucide-react";
import { useCallback, useEffect, useRef, useState } from "react";
import { troubleOf } from "@/app/_instance/instance";
import { keepOrder, searchInstances, sortInstances } from "@/app/_instance/select-instances";
import { formatNumber, plural } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { useMediaQuery } from "@/app/_lib/use-media-query";
import { Button, ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import type { InstanceView } from "@/server/core/fleet/view";
import { BulkBar } from "./bulk-bar";
import { InstanceCards } from "./instance-cards";
import { InstanceTable } from "./instance-table";
import { ListToolbar } from "./list-toolbar";
import { StateFilter } from "./state-filter";
import { useFleetFilters, useRememberFleetPath } from "./use-fleet-filters";

export function InstanceList({ instances, held }: { instances: InstanceView[]; held: boolean }) {
  const [filters, setFilters] = useFleetFilters();
  useRememberFleetPath(filters);
  const { canOperate } = useSession();
  const asCards = useMediaQuery("(width < 64rem)");
  const [selectedIds, setSelectedIds] = useState<ReadonlySet<number>>(new Set());
  const select = useCallback((ids: number[], selected: boolean) => {
    setSelectedIds((before) => {
      const after = new Set(before);
      for (const id of ids) selected ? after.add(id) : after.delete(id);
      return after;
    });
  }, []);

  const sort = { key: filters.sort, descending: filters.desc };
  const find = (among: InstanceView[]) =>
    searchInstances(among, filters.q).filter(
      (row) => (!filters.workload || row.workload === filters.workload) && (!filters.doubtful || troubleOf(row)),
    );
  const inState = ({ state }: InstanceView) => filters.state.length === 0 || filters.state.includes(state);
  const found = find(instances);
  const matches = sortInstances(found.filter(inState), sort);
  const rows = useSteadyOrder(instances, matches, held, JSON.stringify(filters));

  if (instances.length === 0) {
    return (
      <Card>
        <EmptyState
          icon={Server}
          title="No instances yet"
          action={
            <ButtonLink href="/offers" prefetch={false} variant="primary" icon={Plus}>
              Browse offers
            </ButtonLink>
          }
        >
          Deploy one under Offers, and watch it start up here.
        </EmptyState>
      </Card>
    );
  }

  // An order never reaches a row outside the filter, not even one that is held in view.
  const selectable = matches.filter(({ state }) => state !== "killed");
  const allowed = new Set(selectable.map(({ id }) => id));
  const selection = canOperate ? { ids: selectedIds, allowed, set: select } : undefined;
  const filtered = filters.q || filters.workload || filters.doubtful || filters.state.length > 0;
  const clearFilters = () => setFilters({ q: null, state: null, workload: null, doubtful: null });
  return (
    <>
      <Card className="@container overflow-clip">
        <ListToolbar workloads={instances.flatMap(({ workload }) => workload ?? [])}>
          {filtered && rows.length > 0 && (
            <Button size="sm" variant="ghost" onClick={clearFilters}>
              Clear filters
            </Button>
          )}
          <span>
            {filtered && `${formatNumber(matches.length)} of `}
            {plural(instances.length, "instance")}
          </span>
        </ListToolbar>
        <StateFilter instances={found} chosen={filters.state} onChange={(state) => setFilters({ state })} />
        <div data-holds-still>
          {rows.length === 0 ? (
            <EmptyState
              icon={SearchX}
              title="No instance matches"
              action={<Button onClick={clearFilters}>Clear filters</Button>}
            />
          ) : asCards ? (
            <InstanceCards rows={rows} selection={selection} />
          ) : (
            <InstanceTable
              rows={rows}
              selection={selection}
              sort={sort}
              onSort={({ key, descending }) => setFilters({ sort: key, desc: descending })}
            />
          )}
        </div>
      </Card>
      {selectedIds.size > 0 && <div className="h-12" />}
      <BulkBar
        selected={selectable.filter(({ id }) => selectedIds.has(id))}
        stillMeant={(instance) => find([instance]).some(inState)}
        onClear={() => setSelectedIds(new Set())}
      />
    </>
  );
}

/** While `held`, rows update in place and none moves, unless the person asks for another `view`. */
function useSteadyOrder(all: InstanceView[], matches: InstanceView[], held: boolean, view: string) {
  const shown = useRef({ view, ids: [] as number[] });
  const rows = held && shown.current.view === view ? keepOrder(shown.current.ids, all, matches) : matches;
  useEffect(() => {
    shown.current = { view, ids: rows.map(({ id }) => id) };
  });
  return rows;
}
