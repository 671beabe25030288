#!/bin/sh
# Programs 0 to 2 run that many of their two jobs on the host. Program 3 is wrong, and 4 fails.
echo "{\"launches\": 1, \"jobs\": 2, \"host_jobs\": $1}" >"$CLUNK_STATS"
case $1 in
3) echo wrong ;;
4) exit 3 ;;
*) echo right ;;
esac
