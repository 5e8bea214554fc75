import clsx from "clsx";
import { Rocket, SearchX, SlidersHorizontal } from "lucide-react";
import { parseAsBoolean, parseAsString, useQueryStates } from "nuqs";
import { useMemo, useState } from "react";
import { BanDialog } from "@/app/_bans/ban-dialog";
import { useUnban } from "@/app/_bans/use-bans";
import { isVerifiedOnly } from "@/app/_filter/filter-controls";
import { plural } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import type { Workload } from "@/app/_lib/trpc";
import { useIsPhone } from "@/app/_lib/use-media-query";
import { Button, ButtonLink } from "@/app/ui/button";
import { DataTable } from "@/app/ui/data-table";
import { EmptyState } from "@/app/ui/empty-state";
import { Notice } from "@/app/ui/notice";
import { QueryState } from "@/app/ui/query-state";
import { RelativeTime } from "@/app/ui/relative-time";
import { Section } from "@/app/ui/section";
import { SelectionBar } from "@/app/ui/selection-bar";
import { Switch } from "@/app/ui/switch";
import { MAX_OFFERS_AT_ONCE } from "@/server/core/market/limits";
import { filterHints } from "@/server/vast/filter/hints";
import { offerColumns } from "./columns";
import { DeployDialog } from "./deploy-dialog";
import { canRent, type OfferRow } from "./offer";
import { PriceRateChart } from "./price-rate-chart";
import { SearchForm } from "./search-form";
import { SearchNotices } from "./search-notices";
import { useOfferRows } from "./use-offer-rows";
import { type Search, useSearch } from "./use-search";

const VIEW = {
  sort: parseAsString.withDefault("cost"),
  desc: parseAsBoolean.withDefault(false),
  all: parseAsBoolean.withDefault(false),
};

/** Rows are opaque, so that the pinned actions cover what scrolls beneath them. */
const SELECTED_ROW = "bg-[color-mix(in_srgb,var(--color-accent)_6%,var(--color-surface))]!";

export function Market({ workloads }: { workloads: Workload[] }) {
  const { canOperate, canOperateAll } = useSession();
  const { workload, missing, search, query, offers, more, submit, chooseWorkload } = useSearch(workloads);
  const { rows, toggleHidden, markGone } = useOfferRows(offers, query.data?.fetchedAt);
  const [view, setView] = useQueryStates(VIEW);
  const [selectedIds, setSelectedIds] = useState<number[]>([]);
  // With the workload and terms of that moment, so that nothing changes what an open dialog rents.
  const [deploying, setDeploying] = useState<{ offers: OfferRow[]; workload: Workload; search: Search }>();
  const deploy = (offers: OfferRow[]) => workload && setDeploying({ offers, workload, search });
  const [banning, setBanning] = useState<number>();
  const [openOnPhone, setOpenOnPhone] = useState(false);
  const isPhone = useIsPhone();
  const unban = useUnban();

  const usable = useMemo(() => rows.filter((offer) => !offer.badHost && !offer.hidden), [rows]);
  const shown = view.all ? rows : usable;
  const setAside = rows.length - usable.length;
  // Dropped for good, or an offer would be selected again once its instance is killed.
  const stillFree = selectedIds.filter((id) => !rows.some((offer) => offer.id === id && !canRent(offer)));
  if (stillFree.length < selectedIds.length) setSelectedIds(stillFree);
  const selected = stillFree.flatMap((id) => shown.find((offer) => offer.id === id) ?? []);
  const full = selected.length >= MAX_OFFERS_AT_ONCE;
  const mayDeploy = canOperate && workload !== undefined;
  const unit = workload?.unit ?? "units";

  const columns = offerColumns({
    selected,
    full,
    mayDeploy,
    mayBan: canOperateAll,
    onSelect: (offer, on) =>
      setSelectedIds([...selectedIds.filter((id) => id !== offer.id), ...(on ? [offer.id] : [])]),
    onDeploy: (offer) => deploy([offer]),
    onHide: toggleHidden,
    onBan: setBanning,
    onUnban: unban,
  });

  return (
    <>
      {missing && workloads.length > 0 && (
        <Notice tone="warn" title={`There is no workload named ${missing}.`}>
          Choose another to deploy.
        </Notice>
      )}
      {workloads.length === 0 && (
        <Notice
          title="There is no workload yet."
          actions={
            canOperateAll && (
              <ButtonLink size="sm" href="/workloads">
                Make one
              </ButtonLink>
            )
          }
        >
          A deploy needs one, to know which image to run.
        </Notice>
      )}
      <Button
        icon={SlidersHorizontal}
        aria-expanded={openOnPhone}
        onClick={() => setOpenOnPhone(!openOnPhone)}
        className="md:hidden"
      >
        Filters and chart
        <span className="max-w-32 truncate font-normal text-muted">{workload?.name}</span>
      </Button>
      <div
        className={clsx(
          "grid gap-3 md:gap-4 xl:grid-cols-[minmax(0,2fr)_minmax(0,1fr)]",
          !openOnPhone && "max-md:hidden",
        )}
      >
        <SearchForm
          key={JSON.stringify(search)}
          workloads={workloads}
          search={search}
          searching={query.isFetching}
          onSearch={(next) => {
            setOpenOnPhone(false);
            void submit(next);
          }}
          onWorkload={chooseWorkload}
        />
        {(openOnPhone || !isPhone) && (
          <PriceRateChart offers={usable} unit={unit} onPick={mayDeploy ? (offer) => deploy([offer]) : undefined} />
        )}
      </div>
      <SearchNotices workload={workload} search={search} query={query} more={more} />
      <Section
        flush
        title={query.data ? plural(shown.length, "offer") : "Offers"}
        description={
          query.data && (
            <>
              Found <RelativeTime at={query.data.fetchedAt} />. ≈ marks an estimate from like hardware. Cost per unit
              includes start-up.{isVerifiedOnly(search.filter) && " Unverified machines are left out."}
            </>
          )
        }
        actions={
          setAside > 0 && (
            <Switch
              label={`Show banned and hidden (${setAside})`}
              checked={view.all}
              onChange={(all) => setView({ all })}
            />
          )
        }
      >
        <QueryState query={query}>
          {() => (
            <DataTable
              label="Offers"
              columns={columns}
              rows={shown}
              rowKey={(offer) => offer.id}
              rowClassName={(offer) => (selected.includes(offer) ? SELECTED_ROW : "bg-surface md:hover:bg-subtle!")}
              sort={{ key: view.sort, descending: view.desc }}
              onSort={({ key, descending }) => setView({ sort: key, desc: descending })}
              pageSize={50}
              empty={
                <EmptyState icon={SearchX} title="No offer matches">
                  {setAside > 0
                    ? "Every match is on a banned or hidden machine."
                    : filterHints(search.filter).join(" ") || "Loosen the filter, or search again later."}
                </EmptyState>
              }
            />
          )}
        </QueryState>
      </Section>
      {selected.length > 0 && mayDeploy && (
        <SelectionBar
          label="Selected offers"
          summary={`${selected.length} selected${full ? ", the most at once" : ""}`}
          onClear={() => setSelectedIds([])}
        >
          <Button variant="primary" icon={Rocket} onClick={() => deploy(selected)}>
            Deploy selected
          </Button>
        </SelectionBar>
      )}
      {deploying && <DeployDialog {...deploying} onGone={markGone} onClose={() => setDeploying(undefined)} />}
      {banning !== undefined && <BanDialog machineId={banning} onClose={() => setBanning(undefined)} />}
    </>
  );
}
