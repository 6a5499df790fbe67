#!/bin/sh
# Rendered by envforge. The editor runs it on the host before it opens the container, to make sure of the
# two compose files that git ignores. It needs Docker, but not envforge.
set -eu
cd "$(dirname "$0")"
# Each file is written here and then moved, so that a full disk leaves none half written.
draft=.initialize.$(printf %08x $$).tmp
trap 'rm -f "$draft"' EXIT

if [ ! -f compose.local.yaml ]; then
    user="$(id -u):$(id -g)"
    case "$(docker info --format '{{.SecurityOptions}}' 2>/dev/null)" in
    *rootless*) user=0:0 ;;
    esac
    cat >"$draft" <<END
# Written by envforge for this machine. Put your own settings in envforge.local.yaml.
name: released-$(pwd -P | cksum | cut -d ' ' -f 1)
services:
  dev:
    user: "$user"
END
    mv "$draft" compose.local.yaml
fi

# The image that `envforge build` verified is used while it exists and was made from these very files.
# Otherwise its lines become comments, and it comes back when the files do.
verified=$(sed -e '/^services: {}$/d' -e 's/^#| //' compose.image.yaml 2>/dev/null || true)
image=$(printf '%s\n' "$verified" | sed -n 's/^    image: //p')
fits() {
    [ "$(docker image inspect --format '{{index .Config.Labels "dev.envforge.inputs"}}' "$1" 2>/dev/null)" = 4235d23585cf ]
}
if fits "$image"; then
    printf '%s\n' "$verified" >"$draft"
else
    echo 'services: {}' >"$draft"
    printf '%s\n' "$verified" | sed -n '/./s/^/#| /p' >>"$draft"
fi
cmp -s "$draft" compose.image.yaml || mv -f "$draft" compose.image.yaml
