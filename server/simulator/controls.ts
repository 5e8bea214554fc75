import { type Account, ALL_STOPPED, runningStatuses } from "./model/account";
import type { Offer, OfferRow, OfferSpec, Row, Traits } from "./model/offer";
import { DEFAULT_DISK_GB, offerRow } from "./model/offer";
import type { Rental, RentalFields } from "./model/rental";

export type RentalSpec = Partial<RentalFields & Traits> & {
  image?: string;
  env?: Record<string, string>;
  onstart?: string;
  dph_total?: number;
};

const STATUS_FIELDS = ["actual_status", "intended_status", "cur_state", "next_state"];

/** What a test or the demo can see of the account, and do to it behind the manager's back. */
export function createControls(account: Account) {
  const { market, ledger } = account;
  let lastProposalId = 900;

  /** Brings the account up to the clock before and after `action`. */
  function settled<Args extends unknown[], Result>(action: (...args: Args) => Result) {
    return (...args: Args): Result => {
      ledger.settle();
      const result = action(...args);
      ledger.settle();
      return result;
    };
  }

  function onRental<Args extends unknown[]>(action: (rental: Rental, ...args: Args) => unknown) {
    return settled((id: number, ...args: Args): void => {
      const rental = account.live.get(id);
      if (!rental) throw new Error(`The simulator has no live rental ${id}`);
      action(rental, ...args);
    });
  }

  function show(offer: Offer, diskGb = DEFAULT_DISK_GB): OfferRow {
    const row = offerRow(offer, { diskGb, bid: false, now: account.now });
    return { ...row, rentable: row.rentable && !(account.quirks.slicesOverlap && market.overlapsRental(offer)) };
  }

  function patch(rental: Rental, fields: Row): void {
    const changes = { ...fields };
    if (typeof fields.dph_total === "number" && !("dph_base" in fields)) {
      changes.dph_base = fields.dph_total - rental.storageDph;
    }
    if (STATUS_FIELDS.some((field) => field in fields)) account.interrupt(rental, changes);
    else account.update(rental, changes);
  }

  function setOffline(rental: Rental, offline: boolean): void {
    rental.offline = offline;
    account.update(rental);
  }

  return {
    /** Puts an offer on sale, on a machine of its own unless `machine_id` is given. */
    addOffer: settled((spec: OfferSpec = {}) => show(market.add(spec))),
    /** Someone else rents it. */
    removeOffer: (id: number): void => void market.open.delete(id),
    /** Its host changes the price of its GPUs. */
    reprice(offerId: number, dph: number): void {
      const offer = market.open.get(offerId);
      if (offer) offer.fields.dph_base = dph;
    },
    /** Other renters take this share of the vacant machines, and leave as many others. */
    turnOver: (share: number): void => market.turnOver(share),
    /** The offers listed, rentable or not, priced for this disk. */
    offers: settled((diskGb?: number) => [...market.open.values()].map((offer) => show(offer, diskGb))),
    /** Those that can be rented now. */
    vacancies: settled((diskGb?: number) =>
      [...market.open.values()]
        .flatMap((offer) => (offer.fields.rentable ? show(offer, diskGb) : []))
        .filter((row) => row.rentable),
    ),
    /** The rows that search has returned, on all days. */
    searchRows: (): number => [...market.rowsReturned.values()].reduce((sum, rows) => sum + rows, 0),
    /** What Vast does not tell about an offer on sale. */
    traits: (offerId: number): Traits | undefined => market.open.get(offerId)?.traits,

    /** A rental made by hand or by another manager; running, unless the spec says otherwise. */
    addRental: settled((spec: RentalSpec = {}) => {
      const { id, image = "ubuntu:24.04", env, onstart, disk_space = 50, ...rest } = spec;
      const { trueRate, defect, defectAfterSeconds, machine_id, ...fields } = rest;
      const offer = market.build({ trueRate, defect, defectAfterSeconds, machine_id });
      const rental = account.open(offer, { image, env, onstart, disk: disk_space }, id);
      const stopped = fields.actual_status === "exited" || fields.actual_status === "stopped";
      patch(rental, { ...runningStatuses(image), ...(stopped && ALL_STOPPED), ...fields });
      return rental;
    }),
    /** The rentals that are not yet destroyed. */
    rentals: settled(() => [...account.live.values()]),
    /** Undefined once destroyed. */
    rental: settled((id: number) => account.live.get(id)),
    /** Every rental ever made. */
    history: settled(() => [...account.history]),

    /** Sets raw fields of the row. A change of status also ends a boot that is under way. */
    patch: onRental(patch),
    exit: onRental((rental) => account.exit(rental)),
    offline: onRental((rental) => setOffline(rental, true)),
    /** Reconnects an offline host; otherwise restarts a container that is down. */
    recover: onRental((rental) => {
      if (rental.offline) setOffline(rental, false);
      else account.interrupt(rental, runningStatuses(rental.image));
    }),
    /** Destroyed by someone else. */
    vanish: onRental((rental) => account.destroy(rental, 0)),
    outbid: onRental((rental) => {
      account.stop(rental);
      rental.gpusTaken = true;
    }),
    resume: onRental((rental) => {
      rental.gpusTaken = false;
      account.start(rental);
      account.finishBoot(rental);
    }),
    /** Lets a stopped rental's GPUs to someone else, so that a start is queued. */
    takeGpus: onRental((rental) => {
      rental.gpusTaken = true;
    }),
    /** A start that is still queued now goes ahead. */
    freeGpus: onRental((rental) => {
      rental.gpusTaken = false;
      if (rental.row.cur_state === "stopped" && rental.row.next_state === "running") account.start(rental);
    }),
    /** Omits it from the next `listings` unfiltered listings, and from filtered ones meanwhile. */
    hideFromList: onRental((rental, listings: number = Infinity) => {
      rental.hiddenThrough = account.listings + listings;
    }),
    /** Its host offers to extend the contract to `end_date`, at `dph_base` from the present end. */
    proposePrice: onRental((rental, terms: { dph_base: number; end_date: number }) => {
      rental.proposal = { id: ++lastProposalId, ...terms };
    }),
    setContainerLog: onRental((rental, text: string) => {
      rental.containerLog = text;
    }),
    /** Changes how fast its worker really works. */
    setRate: onRental((rental, rate: number) => {
      rental.traits.trueRate = rate;
    }),
    /** Its job stops, with the GPU unused, while its worker goes on sending heartbeats. */
    hang: onRental((rental) => {
      rental.activity = "idle";
    }),
    /** Boots it now, and has its worker pass its remaining phases at once. */
    fastForward: onRental((rental) => {
      rental.hurried = true;
      account.finishBoot(rental);
      account.update(rental);
    }),

    credit: settled(() => ledger.credit),
    setCredit: settled((credit: number) => account.setCredit(credit)),
    /** What the account pays per hour now, traffic aside. */
    billingDph: settled(() =>
      [...account.live.values()].reduce((sum, { billing }) => sum + billing.gpu + billing.disk, 0),
    ),
  };
}
