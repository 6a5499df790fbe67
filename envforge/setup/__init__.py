"""`envforge setup`: make a machine able to build, and undo that."""
