name: torch-example
python: 3.11
torch: 2.13.0

tests:
  - name: add
    run: python test.py
