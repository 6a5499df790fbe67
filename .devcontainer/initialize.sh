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
    cat >compose.local.yaml <<END
# Written by envforge for this machine. Put your own settings in envforge.local.yaml.
name: envforge-$(pwd -P | cksum | cut -d ' ' -f 1)
services:
  dev:
    user: "$user"
END
fi

# The image that `envforge build` verified is used while it exists and was made from these very files.
image=$(sed -n 's/^    image: //p' compose.image.yaml 2>/dev/null || true)
inputs=$(docker image inspect --format '{{index .Config.Labels "dev.envforge.inputs"}}' "$image" 2>/dev/null || true)
if [ "$inputs" != bd73d53866e0 ]; then
    echo 'services: {}' >compose.image.yaml
fi
