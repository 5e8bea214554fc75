# shellcheck shell=sh
# Keeps in touch. In a large fleet a heartbeat carries the logs, and the manager holds its reply until there is news.

# What must not wait for the end of a rest.
signs() { health_fields; exits_field; }

# Leaves the unsent logs in $gathered, and their new offsets in $carried. Fails if they are too much for a heartbeat.
gather_logs() {
  gathered='' carried=''
  for file in "$WORKER_LOG_DIR"/*.log; do
    is_source "$file" || continue
    offset=$(contents "$home/sent/$name")
    offset=${offset:-0}
    text=$(tail -c "+$((offset + 1))" "$file" | head -c "$REST_BYTES" | encoded)
    [ -n "$text" ] || continue
    digits=${text%%=*}
    gathered="$gathered${gathered:+,}{\"source\":\"$name\",\"offset\":$offset,\"base64\":\"$text\"}"
    carried="$carried $name:$((offset + ${#digits} * 3 / 4))"
    [ "${#gathered}" -lt "$REST_BYTES" ] || return 1
  done
}

# Succeeds if the manager has stored the logs, and has had nothing to say for the whole rest.
rest() {
  body="{$(heartbeat_fields),\"rest\":true,\"logs\":[$gathered]}" wait_seconds=$((rest_seconds + 30)) known_end=$end_at
  post heartbeat && [ "$(field rested) $(field logsStored) $(field state)" = "true true $state" ] || return 1
  learn_end "$(field endsInSeconds)"
  [ "$end_at" = "$known_end" ]
}

begin_rest() {
  gather_logs || { ship_logs 3 && gather_logs; } || return 1
  signs_told=$(signs)
  rest &
  resting=$!
}

# Its logs go again, which adds nothing twice. It may not have been sent, so the next heartbeat is an ordinary one.
end_rest() {
  [ -n "$resting" ] || return 0
  { kill "$resting"; wait "$resting"; } 2>/dev/null
  resting='' rest_seconds=''
}

# After a rest that was cut short, or that failed, an ordinary heartbeat finds out why.
keep_in_touch() {
  if [ -z "$resting" ]; then
    [ "$due" = 1 ] || [ "$want_status$away" = true ] || return 0
    if [ -n "$rest_seconds" ] && [ -z "$away" ] && [ "$(signs)" = "$signs_told" ] && begin_rest; then return; fi
  elif kill -0 "$resting" 2>/dev/null; then
    [ "$due" = 1 ] && [ "$(signs)" != "$signs_told" ] || return 0
    end_rest
  elif wait "$resting"; then
    resting='' heard_at=$(now)
    for each in $carried; do note_sent "${each%:*}" "${each#*:}"; done
    if [ "$(signs)" = "$signs_told" ] && begin_rest; then return; fi
  fi
  resting='' signs_told=$(signs)
  heartbeat
}
