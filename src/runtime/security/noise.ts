// The IK handshake of the Noise Protocol Framework, revision 34:
//   <- s
//   ...
//   -> e, es, s, ss
//   <- e, ee, se
import { Malformed, type Reader, type Writer } from "../bytes.js";
import { Decryptor, Encryptor } from "./cipher.js";
import { hash, hkdf, type KeyPair } from "./primitives.js";
import { KEY_BYTES, TAG_BYTES } from "./sizes.js";

const PROTOCOL = new Uint8Array(64);
new TextEncoder().encodeInto("Noise_IK_25519_ChaChaPoly_BLAKE2b", PROTOCOL);

export interface Ciphers {
  readonly sending: Encryptor;
  readonly receiving: Decryptor;
}

/** Noise's SymmetricState. In IK each key protects one field, so the nonce is always 0. */
class Transcript {
  private chain: Uint8Array = PROTOCOL;
  private digest: Uint8Array = PROTOCOL;

  copy(): Transcript {
    return Object.assign(new Transcript(), this);
  }

  mixHash(data: Uint8Array): void {
    this.digest = hash(this.digest, data);
  }

  mixKey(secret: Uint8Array): Uint8Array {
    const [chain, key] = hkdf(this.chain, secret);
    this.chain = chain;
    return key;
  }

  encrypt(secret: Uint8Array, plain: Uint8Array, message: Writer): void {
    const sealed = new Uint8Array(plain.length + TAG_BYTES);
    new Encryptor(this.mixKey(secret)).seal(0, plain, sealed, 0, this.digest);
    this.mixHash(sealed);
    message.raw(sealed);
  }

  decrypt(secret: Uint8Array, sealed: Uint8Array): Uint8Array {
    const plain = new Decryptor(this.mixKey(secret)).open(0, sealed, 0, this.digest);
    if (!plain) throw new Malformed("a handshake is not authentic");
    this.mixHash(sealed);
    return plain;
  }

  /** The initiator's key for sending, then the responder's. */
  split(): [Uint8Array, Uint8Array] {
    const keys = hkdf(this.chain, new Uint8Array(0));
    // Both keys follow from it.
    this.chain.fill(0);
    return keys;
  }
}

function begin(prologue: Uint8Array, responder: Uint8Array, ephemeral: Uint8Array): Transcript {
  const transcript = new Transcript();
  for (const data of [prologue, responder, ephemeral]) transcript.mixHash(data);
  return transcript;
}

/** Reads the second message. If that throws `Malformed`, it can be tried on another. */
export type Finish = (message: Reader) => Ciphers & { readonly payload: Uint8Array };

/** Writes the first message. */
export function initiate(
  prologue: Uint8Array,
  own: KeyPair,
  ephemeral: KeyPair,
  responder: Uint8Array,
  payload: Uint8Array,
  message: Writer,
): Finish {
  const sent = begin(prologue, responder, ephemeral.publicKey);
  message.raw(ephemeral.publicKey);
  sent.encrypt(ephemeral.agree(responder), own.publicKey, message);
  sent.encrypt(own.agree(responder), payload, message);
  return (answer) => {
    const transcript = sent.copy();
    const theirs = answer.raw(KEY_BYTES);
    transcript.mixHash(theirs);
    transcript.mixKey(ephemeral.agree(theirs));
    const received = transcript.decrypt(own.agree(theirs), answer.rest());
    const [sending, receiving] = transcript.split();
    return { sending: new Encryptor(sending), receiving: new Decryptor(receiving), payload: received };
  };
}

/** A first message. It may be a replay: only a datagram under the resulting keys shows that the initiator is there. */
export interface Initiation {
  readonly initiator: Uint8Array;
  readonly payload: Uint8Array;
  /** Writes the second message. */
  readonly respond: (ephemeral: KeyPair, payload: Uint8Array, message: Writer) => Ciphers;
}

/** Throws `Malformed`. */
export function readInitiation(prologue: Uint8Array, own: KeyPair, message: Reader): Initiation {
  const theirs = message.raw(KEY_BYTES);
  const identity = message.raw(KEY_BYTES + TAG_BYTES);
  const transcript = begin(prologue, own.publicKey, theirs);
  const initiator = transcript.decrypt(own.agree(theirs), identity);
  return {
    initiator,
    payload: transcript.decrypt(own.agree(initiator), message.rest()),
    respond(ephemeral, payload, answer) {
      answer.raw(ephemeral.publicKey);
      transcript.mixHash(ephemeral.publicKey);
      transcript.mixKey(ephemeral.agree(theirs));
      transcript.encrypt(ephemeral.agree(initiator), payload, answer);
      const [receiving, sending] = transcript.split();
      return { sending: new Encryptor(sending), receiving: new Decryptor(receiving) };
    },
  };
}
