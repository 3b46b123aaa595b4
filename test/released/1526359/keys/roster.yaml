version: 1
agents:
  caller:
    publicKey: psc1-public-PakhHj7xiUIPZfEgSD9ZHWmz3A1dasE6j3MQ5LKrSBo
  mirror:
    publicKey: psc1-public-Oqzelph9BfXiD1JbJYhjGti2hqLsBQqSLqvc50Ld9QQ
    address: 127.0.0.1:7001
