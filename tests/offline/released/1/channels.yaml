# Its lock has the release's own digests of what was asked, but made-up packages.
packages: {files: [channels.yml]}
