import { Ban, Eye, EyeOff, TriangleAlert, Undo2 } from "lucide-react";
import Link from "next/link";
import { gpuLabel, instancePath } from "@/app/_instance/instance";
import { formatAmount, formatDph, formatMoney, formatNumber, formatPercent, NONE } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { Checkbox } from "@/app/ui/checkbox";
import type { Column } from "@/app/ui/data-table";
import { columnsOf } from "@/app/ui/data-table";
import { Menu } from "@/app/ui/menu";
import { RelativeTime } from "@/app/ui/relative-time";
import { basisText, canRent, costText, type OfferRow, rateText } from "./offer";

interface OfferActions {
  selected: OfferRow[];
  /** No more offers can be selected. */
  full: boolean;
  mayDeploy: boolean;
  mayBan: boolean;
  onSelect(offer: OfferRow, on: boolean): void;
  onDeploy(offer: OfferRow): void;
  onHide(machineId: number): void;
  onBan(machineId: number): void;
  onUnban(machineId: number): void;
}

const { figure, actions: actionsColumn } = columnsOf<OfferRow>();

const amount = (key: string, header: string, field: "gpuRamMb" | "cpuRamMb" | "inetDown", unit: string, per?: number) =>
  figure(
    key,
    header,
    (offer) => offer[field],
    (value) => formatAmount(value, unit, per),
  );

function Title({ offer }: { offer: OfferRow }) {
  const { warnings } = offer.estimate;
  const { isLimited } = useSession();
  return (
    <div data-offer={offer.id} className="md:whitespace-nowrap">
      <span className="font-medium">{gpuLabel(offer)}</span>
      <div className="flex items-center gap-x-1.5 font-normal text-muted text-xs max-md:flex-wrap">
        {isLimited ? (
          <span>m{offer.machineId}</span>
        ) : (
          <Link
            href={`/hosts?machine=${offer.machineId}`}
            prefetch={false}
            title="This machine's record"
            className="hover:underline"
          >
            m{offer.machineId}
          </Link>
        )}
        {offer.badHost && (
          <Badge tone="danger" icon={Ban} title={offer.banReason ?? undefined}>
            Banned
          </Badge>
        )}
        {offer.verified === false && <Badge title="Vast has not verified this machine">Unverified</Badge>}
        {offer.hidden && <Badge icon={EyeOff}>Hidden</Badge>}
        {warnings.length > 0 && !offer.badHost && (
          <span title={warnings.join(" ")} className="flex items-center gap-1 text-warn">
            <TriangleAlert className="size-3" /> May fail
          </span>
        )}
      </div>
    </div>
  );
}

const FACTS: Column<OfferRow>[] = [
  {
    key: "gpu",
    header: "GPU",
    card: "title",
    sortValue: (offer) => `${offer.gpuName} ${offer.numGpus}`,
    cell: (offer) => <Title offer={offer} />,
  },
  figure(
    "cost",
    "Cost/unit",
    (offer) => offer.estimate.costPerUnit,
    (_, { estimate }) => (
      <span title={basisText(estimate)} className="font-medium">
        {costText(estimate)}
      </span>
    ),
  ),
  figure(
    "rate",
    "Rate",
    (offer) => offer.estimate.rate,
    (_, { estimate }) => <span title={basisText(estimate)}>{rateText(estimate)}</span>,
  ),
  figure(
    "price",
    "Price",
    (offer) => offer.dphTotal,
    (dph, offer) => <span title={`With ${formatDph(offer.dphStorage)} for the disk`}>{formatDph(dph)}</span>,
  ),
  figure(
    "fetch",
    "Data cost",
    (offer) => offer.estimate.downloadCost,
    (cost, offer) => (
      <span title={`Paid once, to download the workload's data at ${formatMoney(offer.inetDownCost, 4)} a GB`}>
        {formatMoney(cost)}
      </span>
    ),
  ),
  // Vast gives VRAM in MiB, and its filter takes a GB of RAM as 1000 MB.
  amount("vram", "VRAM", "gpuRamMb", "GB", 1024),
  amount("ram", "RAM", "cpuRamMb", "GB", 1000),
  {
    key: "cpu",
    header: "CPU share",
    sortValue: (offer) => offer.cpuCores,
    className: "whitespace-nowrap pl-4",
    cell: ({ cpuCores, cpuCoresTotal, cpuName }) => (
      <>
        {formatNumber(cpuCores)}
        <span className="text-muted">{cpuCoresTotal !== null && ` of ${formatNumber(cpuCoresTotal)}`}</span>
        <p title={cpuName ?? undefined} className="max-w-28 truncate text-muted text-xs">
          {cpuName}
        </p>
      </>
    ),
  },
  figure(
    "pcie",
    "PCIe",
    (offer) => offer.pcieBandwidth ?? offer.pcieGen,
    (_, { pcieBandwidth, pcieGen }) => (
      <>
        {pcieGen === null ? NONE : `Gen ${pcieGen}`}
        {pcieBandwidth !== null && <p className="text-muted text-xs">{formatAmount(pcieBandwidth, "GB/s")}</p>}
      </>
    ),
  ),
  amount("down", "Download", "inetDown", "Mb/s"),
  figure(
    "reliability",
    "Reliability",
    (offer) => offer.reliability,
    (reliability, offer) => (
      <>
        {formatPercent(reliability, 1)}
        {offer.endsAt !== null && <RelativeTime lead="ends" at={offer.endsAt} className="block text-muted text-xs" />}
      </>
    ),
  ),
  {
    key: "location",
    header: "Location",
    sortValue: (offer) => offer.location,
    className: "pl-4",
    cell: ({ location }) => (
      <p title={location ?? undefined} className="truncate md:max-w-24 2xl:max-w-48">
        {location ?? NONE}
      </p>
    ),
  },
];

function Actions({ offer, actions }: { offer: OfferRow; actions: OfferActions }) {
  const { id, machineId, rentedAs, badHost, hidden, gone } = offer;
  return (
    <div className="flex items-center justify-end gap-1">
      {rentedAs !== undefined && (
        <Link href={instancePath(rentedAs)} prefetch={false} className="link text-xs">
          Ours: #{rentedAs}
        </Link>
      )}
      {gone && rentedAs === undefined && (
        <span title="It could not be rented. Search again to see if it is back." className="text-muted text-xs">
          Unavailable
        </span>
      )}
      {actions.mayDeploy && canRent(offer) && (
        <Button size="sm" aria-label={`Deploy offer ${id}`} onClick={() => actions.onDeploy(offer)}>
          Deploy
        </Button>
      )}
      <Menu
        label={`Actions for offer ${id}`}
        items={[
          {
            label: hidden ? "Stop hiding this machine" : "Hide this machine",
            icon: hidden ? Eye : EyeOff,
            onSelect: () => actions.onHide(machineId),
          },
          actions.mayBan &&
            (badHost
              ? { label: "Unban this machine", icon: Undo2, onSelect: () => actions.onUnban(machineId) }
              : { label: "Ban this machine", icon: Ban, danger: true, onSelect: () => actions.onBan(machineId) }),
        ]}
      />
    </div>
  );
}

export function offerColumns(actions: OfferActions): Column<OfferRow>[] {
  const select: Column<OfferRow> = {
    key: "select",
    header: "Select",
    headerCell: <span className="sr-only">Select</span>,
    card: "lead",
    className: "w-0 pr-0 pl-2!",
    cell(offer) {
      const checked = actions.selected.includes(offer);
      return (
        <Checkbox
          hideLabel
          label={`Select offer ${offer.id}`}
          checked={checked}
          disabled={!canRent(offer) || (actions.full && !checked)}
          onChange={(on) => actions.onSelect(offer, on)}
        />
      );
    },
  };
  return [
    ...(actions.mayDeploy ? [select] : []),
    ...FACTS,
    actionsColumn(
      (offer) => <Actions offer={offer} actions={actions} />,
      "sticky right-0 bg-inherit pr-2! [&:is(th)]:bg-surface",
    ),
  ];
}
