# yaml-language-server: $schema=node_modules/psc-lang/psc.schema.json
version: 1
files: ["specs/*.psc"]
out: src/made
bounds:
  extraMembers: 1
  recursion: 3
  states: 50000
warnings:
  unused: "off"
  unreachable-state: error
  stale-ignore: warning
  invalid-ignore: warning
