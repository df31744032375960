#!/bin/sh
# Publish a conversation to a running `memline serve`, at the address that it logs.
#
#     examples/publish_curl.sh http://127.0.0.1:PORT
#
# It reads a key from API_KEY. `memline keys create --user u1` makes one, and the key names the user.
# Status 202 means that the event is on disk. On 429, curl waits as long as Retry-After says.
set -eu

curl --silent --show-error --fail-with-body --retry 3 "${1:?give the address of the server}/v1/conversations" \
    --header "Authorization: Bearer ${API_KEY:?set it to a key from memline keys create}" \
    --header "Content-Type: application/json" \
    --data-binary @- <<'EVENT'
{
  "conversation_id": "example-curl",
  "project": "shop",
  "messages": [
    {"id": "m1", "role": "user", "content": "We're going with PostgreSQL for the orders database."},
    {"id": "m2", "role": "assistant", "content": "I'll write the schema for PostgreSQL."}
  ]
}
EVENT
