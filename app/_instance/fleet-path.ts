const KEY = "fleetPath";

/** The Fleet page as this tab last showed it, with its search, filters and order. */
export const lastFleetPath = () => sessionStorage.getItem(KEY) ?? "/";
export const rememberFleetPath = (path: string) => sessionStorage.setItem(KEY, path);
