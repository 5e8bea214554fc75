import { buildOffer, type Offer, type OfferSpec } from "./offer";

/** The offers on sale. An offer id rents once; its hardware returns under a new id. */
export class Market {
  readonly open = new Map<number, Offer>();
  readonly taken = new Map<number, Offer & { rentalId: number }>();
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
    this.open.delete(offer.fields.id);
    this.taken.set(offer.fields.id, { ...offer, rentalId });
  }

  release(offerId: number, rentalId: number): void {
    const offer = this.taken.get(offerId);
    if (offer?.rentalId !== rentalId) return;
    this.taken.delete(offerId);
    const id = ++this.lastOfferId;
    this.open.set(id, { traits: offer.traits, fields: { ...offer.fields, id } });
  }
}
