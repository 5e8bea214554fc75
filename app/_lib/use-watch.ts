import { useEffect, useEffectEvent } from "react";
import type { TopicName } from "@/server/api/live/protocol";
import { socket } from "./live";

/** Watches a topic while the page is in sight. `onWatching` runs each time the server begins to send. */
export function useWatch(topic: TopicName, id: number, onWatching?: () => void) {
  const began = useEffectEvent(() => onWatching?.());
  useEffect(() => {
    const mounted = new AbortController();
    function update() {
      if (!socket.connected) return;
      if (document.hidden || mounted.signal.aborted) socket.emit(`${topic}:unwatch`, { id });
      else socket.emit(`${topic}:watch`, { id }, () => mounted.signal.aborted || began());
    }
    document.addEventListener("visibilitychange", update, { signal: mounted.signal });
    socket.on("connect", update);
    update();
    return () => {
      socket.off("connect", update);
      mounted.abort();
      update();
    };
  }, [topic, id]);
}
