import { groupBy } from "../../lib/group-by";
import { buildOffer, type Offer, type OfferSpec } from "./offer";
import { seededRandom } from "./random";

/** The offers on sale. An offer id rents once; its hardware returns under a new id. */
export class Market {
  readonly open = new Map<number, Offer>();
  readonly taken = new Map<number, Offer & { rentalId: number }>();
  /** Draws samples, and the moves of other renters. */
  readonly random = seededRandom(0);
  /** The rows that search returned, by the start of the UTC day. */
  readonly rowsReturned = new Map<number, number>();
  /** The GPU counts that our rentals hold on each machine. */
  private readonly slicesTaken = new Map<number, number[]>();
  private lastOfferId = 32_000_000;
  private lastMachineId = 70_000;

  /** An offer that is not on sale. */
  build(spec: OfferSpec): Offer {
    return buildOffer({
      ...spec,
      id: spec.id ?? ++this.lastOfferId,
      machine_id: spec.machine_id ?? ++this.lastMachineId,
    });
  }

  add(spec: OfferSpec): Offer {
    const offer = this.build(spec);
    this.open.set(offer.fields.id, offer);
    return offer;
  }

  take(offer: Offer, rentalId: number): void {
    const { id, machine_id, num_gpus } = offer.fields;
    this.open.delete(id);
    this.taken.set(id, { ...offer, rentalId });
    this.slicesTaken.set(machine_id, [...(this.slicesTaken.get(machine_id) ?? []), num_gpus]);
  }

  release(offerId: number, rentalId: number): void {
    const offer = this.taken.get(offerId);
    if (offer?.rentalId !== rentalId) return;
    this.taken.delete(offerId);
    const slices = this.slicesTaken.get(offer.fields.machine_id) ?? [];
    slices.splice(slices.indexOf(offer.fields.num_gpus), 1);
    this.relist(offer);
  }

  /** Offers of one size on a machine lie side by side, and those of other sizes overlap them. */
  overlapsRental({ fields }: Offer): boolean {
    return this.slicesTaken.get(fields.machine_id)?.some((size) => size !== fields.num_gpus) ?? false;
  }

  /** Other renters take this share of the vacant machines, and leave as many others. */
  turnOver(share: number): void {
    const machines = [...groupBy([...this.open.values()], ({ fields }) => fields.machine_id).values()];
    const vacant = machines.filter(([{ fields }]) => fields.rentable);
    const busy = machines.filter(([{ fields }]) => !fields.rentable);
    const count = Math.round(vacant.length * share);
    for (const offer of this.random.sample(vacant, count).flat()) offer.fields.rentable = false;
    for (const offer of this.random.sample(busy, count).flat()) {
      this.open.delete(offer.fields.id);
      this.relist(offer);
    }
  }

  private relist({ traits, fields }: Offer): void {
    const id = ++this.lastOfferId;
    this.open.set(id, { traits, fields: Object.assign({}, fields, { id, rentable: true }) });
  }
}
