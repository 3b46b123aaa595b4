version: 1
files:
  - specs
  - protocols
out: generated
bounds:
  extraMembers: 0
  recursion: 2
