#!/usr/bin/env bash
# A `command` agent that a test steers over a socket (see stage.ts). Fields end with a NUL.
# It is a shell script because Node would take twenty times as long to start, at every call of every test.
exec 3<>"/dev/tcp/127.0.0.1/$PUPPET_PORT" || exit 70

printf '%s\0%s\0%s\0' "$PWD" "$(export -p)" "$(cat)" >&3

while IFS= read -r -d '' order <&3; do
  output=''
  eval "$order" 3>&-
  printf '%s\0%s\0' "$?" "$output" >&3
done
# The test is gone.
exit 71
