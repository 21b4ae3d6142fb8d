#!/bin/sh
# Sends one document over Redis Streams, and prints its result.
#   FACETRY_REDIS_URL=redis://localhost:6379/0 sh redis-cli.sh ID TEXT
set -eu

redis() { redis-cli -e -u "$FACETRY_REDIS_URL" --raw "$@"; }

# Without reply_to, the result goes to facetry:suggestions, which all producers share.
name="shell-$$-$(date +%s)"
redis XADD facetry:documents '*' reply_to "$name" id "$1" text "$2" >/dev/null
answer=$(redis XREAD COUNT 1 BLOCK 60000 STREAMS "facetry:replies:$name" 0)
redis DEL "facetry:replies:$name" >/dev/null

# A result is the answer's last line. Any other answer is a dead letter, with its `error`.
case $(printf '%s\n' "$answer" | tail -n 2 | head -n 1) in
result) printf '%s\n' "$answer" | tail -n 1 ;;
*) printf '%s\n' "${answer:-No answer in a minute. Is facetry running?}" >&2 && exit 1 ;;
esac
