import {
  createSerializer,
  type inferParserType,
  parseAsArrayOf,
  parseAsBoolean,
  parseAsString,
  parseAsStringLiteral,
  useQueryStates,
} from "nuqs";
import { useEffect } from "react";
import { rememberFleetPath } from "@/app/_instance/fleet-path";
import { DEFAULT_ORDER } from "@/app/_instance/select-instances";
import { STATES } from "@/server/store/shapes/states";

const PARAMS = {
  q: parseAsString.withDefault(""),
  state: parseAsArrayOf(parseAsStringLiteral(STATES)).withDefault([]),
  doubtful: parseAsBoolean.withDefault(false),
  workload: parseAsString.withDefault(""),
  sort: parseAsString.withDefault(DEFAULT_ORDER.key),
  desc: parseAsBoolean.withDefault(false),
};

/** Search, filters and order live in the URL, so a view can be bookmarked and sent. */
export const useFleetFilters = () => useQueryStates(PARAMS);

export function useRememberFleetPath(filters: inferParserType<typeof PARAMS>) {
  const path = createSerializer(PARAMS)("/", filters);
  useEffect(() => rememberFleetPath(path), [path]);
}
