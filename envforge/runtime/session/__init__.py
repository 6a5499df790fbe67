"""The container's side of `shell` and `exec`. envforge sends these programs along, so any image will do."""
