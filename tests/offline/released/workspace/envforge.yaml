version: 1
name: released
python: 3.11
torch: 2.13.0
cuda: none
packages: {conda: [jq], pip: [einops]}
container: {gpus: none}
skip_checks: {extension: slow}
