# shellcheck shell=sh
# Stops or ends this rental with the key that Vast gives its container, for when the manager cannot.

# tell_vast NEWS METHOD BODY, at most once a minute for each method. It succeeds once Vast has accepted.
tell_vast() {
  [ "$told" != "$2" ] || [ $(($(now) - told_at)) -ge 60 ] || return 1
  told=$2 told_at=$(now)
  say "$1"
  answer=$(curl -sS -m 30 -X "$2" -H "Authorization: Bearer ${CONTAINER_API_KEY:-}" \
    -H 'Content-Type: application/json' -d "$3" "$vast_url/api/v0/instances/${CONTAINER_ID:-}/" 2>&1)
  say "Vast answered: $answer"
  printf %s "$answer" | grep -q '"success": *true'
}

stop_if_abandoned() {
  [ -n "$self_stop_seconds" ] && [ $(($(now) - heard_at)) -ge "$self_stop_seconds" ] && ! time_is_up || return 0
  tell_vast "No answer from the manager for $self_stop_seconds s: stopping this instance" PUT '{"state":"stopped"}' || return 0
  # A stop takes a minute. A heartbeat meanwhile would make it look like a crash, and cost the disk.
  while [ $(($(now) - told_at)) -lt 120 ] && ! time_is_up; do sleep "$TICK"; done
}

# learn_end SECONDS, or null for a rental with no time limit. It is kept on disk for the next start.
learn_end() {
  case $1 in null) latest='' ;; '' | *[!0-9]*) return ;; *) latest=$(($(now) + $1)) ;; esac
  drift=$((${latest:-0} - ${end_at:-0}))
  [ -n "$unsure_until" ] || [ "${drift#-}" -gt 2 ] || return 0
  end_at=$latest unsure_until=''
  put "$home/end-at" "$end_at"
}

# A limit may have been raised while the container was down, so the manager gets a minute to say so.
time_is_up() { [ -n "$end_at" ] && [ "$(now)" -ge $((end_at > ${unsure_until:-0} ? end_at : unsure_until)) ]; }

end_if_time_is_up() { time_is_up && tell_vast "Its time limit is reached: destroying this instance" DELETE '{}'; }
