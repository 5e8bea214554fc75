export const CHANNEL_KINDS = ["slack", "discord", "ntfy", "webhook"] as const;
export type ChannelKind = (typeof CHANNEL_KINDS)[number];

/** Which kills a channel hears of. `failures` leaves out those that were asked for. */
export const KILL_ALERTS = ["none", "failures", "all"] as const;
export type KillAlerts = (typeof KILL_ALERTS)[number];
