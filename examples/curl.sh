#!/bin/sh
# Posts a JSON file of documents or of verdicts, and prints the answer. Needs curl 7.76.
#   FACETRY_URL=http://localhost:8000 FACETRY_TOKEN=… sh curl.sh documents|verdicts FILE
set -eu

# In a file, unlike on standard output, a retry replaces the answer before it.
answer=$(mktemp)
trap 'cat "$answer" && rm "$answer"' EXIT

api() {
    path=$1 && shift
    # From standard input, the token stays out of the list of processes.
    printf 'Authorization: Bearer %s' "$FACETRY_TOKEN" |
        curl --silent --show-error --fail-with-body --retry 5 --retry-connrefused --header @- \
            --output "$answer" "$@" \
            "$FACETRY_URL/api/collections/${FACETRY_COLLECTION:-default}/$path"
}

# Every attempt counts from this reading, so a retry undoes nothing that happened since.
api clock
now=$(tr -dc 0-9 <"$answer") && : >"$answer"
api "$1?counts_from=$now" --header 'Content-Type: application/json' --data-binary "@$2"
