name: released
python: 3.11
paddle: 3.3.1
