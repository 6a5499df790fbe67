name: ops
image: registry.example.com/team/ops
matrix:
  python: [3.11, 3.12]
  paddle: [3.3.1]
