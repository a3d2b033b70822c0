#!/bin/sh -e
# Playwright runs this in place of the browser when websim is root, for whom Chromium has no sandbox.
# The profile becomes the browser's home. It is reached as the working directory, since the folders
# above it may be closed to other users.
for argument; do
    case $argument in --user-data-dir=*) cd "${argument#*=}" && chown 65534:65534 . ;; esac
done
export HOME=/proc/self/cwd TMPDIR=/proc/self/cwd
as_nobody="setpriv --reuid=65534 --regid=65534 --clear-groups"
if [ -f "$FONTCONFIG_FILE" ] && ! $as_nobody test -r "$FONTCONFIG_FILE"; then
    install -m 644 "$FONTCONFIG_FILE" fonts.conf
    export FONTCONFIG_FILE="$HOME/fonts.conf"
fi
exec $as_nobody "$WEBSIM_BROWSER" "$@" --user-data-dir="$HOME"
