#!/bin/sh
# Rendered by envforge. The editor runs it on the host before it opens the container, to make sure of the
# two compose files that git ignores. It needs Docker, but not envforge.
set -eu
cd "$(dirname "$0")"
# Each file is written here and then moved, so that a full disk leaves none half written.
draft=.initialize.$(printf %08x $$).tmp
trap 'rm -f "$draft"' EXIT
workspace=$(cd ../.. && pwd -P)
checksum=$(pwd -P | cksum | cut -d ' ' -f 1)
security=$(docker info --format '{{.SecurityOptions}}' 2>/dev/null || true)

# The folder in which envforge keeps this machine's settings. If root ran envforge, it is closed to us.
state=$(sed -n 's|^    - "\{0,1\}\(/[^\\$"]*\)/machine\.env"\{0,1\}$|\1|p' compose.local.yaml 2>/dev/null || true)
is_readable() {
    [ -r compose.local.yaml ] && { [ -z "$state" ] || [ -r "$state/machine.env" ]; }
}
if [ -f compose.local.yaml ] && ! is_readable; then
    mv -f compose.local.yaml compose.local.yaml.old
    echo "compose.local.yaml needs settings that are gone or that you cannot read, so it is now compose.local.yaml.old." \
        "If you use envforge, run \`envforge render\` to get your own settings back." >&2
fi

if [ ! -f compose.local.yaml ]; then
    cat >"$draft" <<END
# Written by envforge for this machine. Put your own settings in envforge.local.yaml.
name: ops-py3_12-paddle3_3_1-$checksum
services:
  dev:
    user: "$(id -u):$(id -g)"
END
    case $security in *name=selinux*) echo '    security_opt: ["label=disable"]' >>"$draft" ;; esac
    case $security in *name=userns*) echo '    userns_mode: "host"' >>"$draft" ;; esac
    mv "$draft" compose.local.yaml
fi

# A line that does not fit this folder or this engine becomes a comment, under the one that does.
original() {
    sed -e '/ # set by initialize.sh$/d' -e 's/^#| //' compose.local.yaml
}
adjusting() {
    printf '%s\n' "/^$1\$/{" h "s/.*/$2 # set by initialize.sh/p" g 's/^/#| /' '}'
}
# A copy of the folder must not open the original's container. Earlier releases named the folder only in the state.
is_from_here() {
    original | grep -q "^name: .*-$checksum\$" ||
        [ "$(printf %b "$(sed -n 's/^# Folder: //p' compose.local.yaml)")" -ef . ] ||
        grep -qsF "\"$workspace/"envforge.yaml\" "$state/project.json"
}
if grep -qF '# Written by envforge for this machine. Put your own settings in envforge.local.yaml.' compose.local.yaml; then
    changes=$(is_from_here || adjusting 'name: .*-[0-9a-f]\{1,\}"\{0,1\}' "name: ops-py3_12-paddle3_3_1-$checksum")
    # On a rootless engine, it is the container's root whose files belong to you.
    case $security in *name=rootless*)
        changes=$(printf '%s\n' "$changes" && adjusting "    user: \"$(id -u):$(id -g)\"" '    user: "0:0"')
    esac
    (umask 077 && original | sed -e "$changes" >"$draft")
    cmp -s "$draft" compose.local.yaml || mv -f "$draft" compose.local.yaml
    rm -f "$draft"
fi

# The image that `envforge build` verified is used while it exists and was made from these very files.
# Otherwise its lines become comments, and it comes back when the files do.
verified=$(sed -e '/^services: {}$/d' -e 's/^#| //' compose.image.yaml 2>/dev/null || true)
image=$(printf '%s\n' "$verified" | sed -n 's/^    image: //p')
fits() {
    [ "$(docker image inspect --format '{{index .Config.Labels "dev.envforge.inputs"}}' "$1" 2>/dev/null)" = 0aedca4253fd ]
}
# The pushed image's tag names these files. Its labels are not asked for: the containerd image store shows
# none for a pulled image if it had one of the layers in another compression (moby/moby#49784).
exists() {
    docker image inspect "$1" >/dev/null 2>&1
}
pull() {
    [ "${ENVFORGE_REGISTRY-}" != none ] && ! grep -qx 'x-registry: none' compose.local.yaml &&
        docker pull --platform=linux/amd64 "$1"
}
if fits "$image"; then
    printf '%s\n' "$verified" >"$draft"
elif pushed=registry.example.com/team/ops:py3.12-paddle3.3.1-files-0aedca4253fd; exists "$pushed" || pull "$pushed"; then
    # `envforge build --push` verified this one, and sent it to the registry.
    cat >"$draft" <<'END'
# Written by envforge for this machine. Put your own settings in envforge.local.yaml. (d6fd52bc0927)
services:
  dev:
    image: registry.example.com/team/ops:py3.12-paddle3.3.1-files-0aedca4253fd
    build: !reset []
    pull_policy: never
END
else
    echo 'services: {}' >"$draft"
    printf '%s\n' "$verified" | sed -n '/./s/^/#| /p' >>"$draft"
fi
cmp -s "$draft" compose.image.yaml || mv -f "$draft" compose.image.yaml
