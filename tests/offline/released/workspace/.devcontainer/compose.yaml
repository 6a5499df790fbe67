# Rendered by envforge: change the spec's `container` section, not this file.
# What belongs to one machine or person is in compose.local.yaml, which git ignores.
name: "released"

services:
  dev:
    build:
      context: .
    platform: linux/amd64
    command: [sleep, infinity]
    init: true
    working_dir: /workspace
    cap_add: [SYS_PTRACE] # for gdb
    shm_size: "8g" # DataLoader workers pass batches through it
    volumes:
      - ..:/workspace
      - envforge-cache:/home/dev/.cache

volumes:
  envforge-cache: {}
