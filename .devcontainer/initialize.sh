#!/bin/sh
# Rendered by envforge. The editor runs it on the host before it opens the container, to make sure of the
# two compose files that git ignores. It needs Docker, but not envforge.
set -eu
cd "$(dirname "$0")"

if [ ! -f compose.local.yaml ]; then
    user="$(id -u):$(id -g)"
    case "$(docker info --format '{{.SecurityOptions}}' 2>/dev/null)" in
    *rootless*) user=0:0 ;;
    esac
    printf '%s\nservices:\n  dev:\n    user: "%s"\n' '# Written by envforge for this machine. Put your own settings in envforge.local.yaml.' "$user" >compose.local.yaml
fi

# The image that `envforge build` verified is used while it exists and was made from these very files.
image=$(sed -n 's/^    image: //p' compose.image.yaml 2>/dev/null || true)
inputs=$(docker image inspect --format '{{index .Config.Labels "dev.envforge.inputs"}}' "$image" 2>/dev/null || true)
if [ "$inputs" != 860e3fab4d86 ]; then
    echo 'services: {}' >compose.image.yaml
fi
