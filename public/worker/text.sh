# shellcheck shell=sh
# Files, the clock and text.

now() { date +%s; }
contents() { cat "$1" 2>/dev/null; }
say() { printf '%s %s\n' "$(date -u +%FT%TZ)" "$*" | tee -a "$WORKER_LOG_DIR/worker.log"; }
# Whole or not at all, for the other process and across a power cut.
put() { printf '%s\n' "$2" >"$1.new" && mv "$1.new" "$1"; }

# A note is the first line of a file that exists already. Written in place, it needs no room on a full disk.
note() { printf '%s\n' "${2:-}" 1<>"$boot/$1"; }
noted() { head -n 1 "$boot/$1" 2>/dev/null; }

# The last $1 lines that say anything, without colour codes or control characters.
last_lines() {
  tail -c 4000 | LC_ALL=C tr '\r\t' '\n ' | LC_ALL=C sed "s/$(printf '\033')\[[0-9;?]*[A-Za-z]//g" |
    LC_ALL=C tr -d '\000-\011\013-\037' | LC_ALL=C awk NF | tail -n "$1"
}

# Any bytes, fit for a JSON string.
encoded() { base64 | tr -d '\n'; }

# So many ticks, in seconds.
ticks_of() { awk -v ticks="$1" -v tick="$TICK" 'BEGIN { print ticks * tick }'; }

# The one number in the last line, as JSON. Nothing if there are several, or it is negative, over $1 or like 1.2k.
number() {
  last_lines 1 | LC_ALL=C awk -v most="$1" '{
    gsub(/[,;=:(){}"]|\[/, " ")
    for (i = 1; i <= NF; i++) if (match($i, /^-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/)) {
      found += (substr($i, RLENGTH + 1) ~ /^[kKM]/) ? 2 : 1
      value = substr($i, 1, RLENGTH) / ($i ~ /%/ || $(i + 1) == "%" ? 100 : 1)
    }
    if (found == 1 && value >= 0 && value <= most + 0) printf "%.15g", value
  }'
}
