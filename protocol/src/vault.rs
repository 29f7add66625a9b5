//! The envelope of a request to a vault: an Ed25519 key, which names the vault, its signature, and the
//! message. A message that changes the vault names the head that it follows, so it cannot be replayed.

use ed25519_dalek::{Signer, SigningKey};
use omr_ring::Xof;
use onion_oram::Call;

use crate::Kind;

/// The HTTP status which says that the vault has moved on.
pub const CONFLICT: u16 = 409;

/// The last part of a call's route.
pub fn route(call: Call) -> &'static str {
    match call {
        Call::Log => "log",
        Call::Create => "create",
        Call::Read => "read",
        Call::Commit => "commit",
    }
}

fn signed(call: Call, message: &[u8]) -> [u8; 64] {
    Xof::new("zcash-omr/vault/request", &[route(call).as_bytes(), message]).array()
}

/// The body of a request.
pub fn seal(key: &SigningKey, call: Call, message: &[u8]) -> Vec<u8> {
    let signature = key.sign(&signed(call, message)).to_bytes();
    Kind::Vault.seal(&[key.verifying_key().as_bytes(), &signature[..], message].concat())
}

/// The key and the message in a request's payload, if the signature is right.
pub fn open(call: Call, payload: &[u8]) -> Option<(&[u8; 32], &[u8])> {
    let (key, rest) = payload.split_first_chunk()?;
    let (signature, message) = rest.split_first_chunk::<64>()?;
    let verifier = ed25519_dalek::VerifyingKey::from_bytes(key).ok()?;
    verifier.verify_strict(&signed(call, message), &signature.into()).ok().map(|()| (key, message))
}
