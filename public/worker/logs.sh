# shellcheck shell=sh
# Sends the logs.

# Sends the next chunk of one log, and sets $more if there may be another. The offset moves only once it is stored.
ship_chunk() {
  log=$WORKER_LOG_DIR/$1.log
  offset=$(contents "$home/sent/$1")
  offset=${offset:-0}
  tail -c "+$((offset + 1))" "$log" | head -c "$CHUNK_BYTES" >"$boot/chunk"
  [ -s "$boot/chunk" ] || return 0
  size=$(wc -c <"$boot/chunk")
  [ "$size" -lt "$CHUNK_BYTES" ] || more=yes
  body="{\"source\":\"$1\",\"offset\":$offset,\"base64\":\"$(encoded <"$boot/chunk")\"}"
  post pushLogs || return
  note_sent "$1" $((offset + size))
}

# note_sent NAME OFFSET
note_sent() {
  put "$home/sent/$1" "$2"
  free_log "$WORKER_LOG_DIR/$1.log" "$2"
}

# free_log FILE OFFSET frees the disk behind what was sent long ago. Unlike truncation, it moves no offset and races no writer.
free_log() {
  spare=$(($2 - 64 * CHUNK_BYTES))
  [ "$spare" -le 0 ] || fallocate -p -o 0 -l "$spare" "$1" 2>/dev/null || true
}

# is_source FILE leaves its $name.
is_source() {
  name=${1##*/}
  name=${name%.log}
  case $name in '' | *[!A-Za-z0-9_.-]*) return 1 ;; esac
}

# ship_logs SECONDS [flushing] takes the logs in turn, so that a flood in one starves neither the others nor heartbeats.
ship_logs() {
  until_time=$(($(now) + $1)) flushing=${2:-}
  end_rest
  while :; do
    more=''
    for file in "$WORKER_LOG_DIR"/*.log; do
      is_source "$file" || continue
      ship_chunk "$name" && continue
      case $code in
        400) ;;
        429) more=${more:-$flushing} && sleep "$TICK" ;;
        *) return 0 ;;
      esac
    done
    [ -n "$more" ] && [ "$(now)" -lt "$until_time" ] || return 0
  done
}

flush_logs() { ship_logs 30 flushing; }
