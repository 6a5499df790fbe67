name: paddle-example
python: 3.11
paddle: 3.3.1

tests:
  - name: relu
    run: python test.py
