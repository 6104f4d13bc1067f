#!/usr/bin/env bash
# Starts $CHROMIUM for Playwright on Linux, so that it costs the tests less.

# A server that waits for a core sends a run in many small parts, and the browser draws the page again for each.
# So the browser gets a lower priority, and so does its session, since Linux may share the cores by sessions.
{ echo 7 > /proc/self/autogroup; } 2> /dev/null

# Playwright has each request and each websocket frame reported to it, and has no option against that.
# Its commands come on descriptor 3 and the answers go on 4. It sees the browser end only when both are closed.
unwatched='s/"method":"Network.enable"/"method":"Network.disable"/; /"method":"Browser.close"/q'
[[ $WATCH_NETWORK ]] || exec 3< <(exec stdbuf -o0 sed -z "$unwatched" <&3 4>&- 2>&-)

exec nice -n 7 "$CHROMIUM" "$@"
