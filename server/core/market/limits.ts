export const MAX_OFFERS_AT_ONCE = 50;
/** A list is banned in one transaction, which holds up other changes to the fleet while it runs. */
export const MAX_BANS_AT_ONCE = 2_000;
