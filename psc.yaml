version: 1
files:
  - specs
out: generated
