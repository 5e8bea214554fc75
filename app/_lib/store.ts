import { useSyncExternalStore } from "react";

/** State that lives outside React. A selector must return a part of the state or a primitive, not a new object. */
export function createStore<State>(initial: State) {
  let state = initial;
  const listeners = new Set<() => void>();

  function subscribe(listener: () => void) {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  return {
    get: () => state,
    set(changes: Partial<State>) {
      state = { ...state, ...changes };
      for (const listener of listeners) listener();
    },
    useSelector: <Part>(select: (state: State) => Part) =>
      useSyncExternalStore(
        subscribe,
        () => select(state),
        () => select(initial),
      ),
  };
}
