//! BIP 39 recovery phrases.

use zeroize::Zeroizing;

use crate::{Result, rng};

/// See [`zcash_omr::new_phrase`]. The randomness is the operating system's.
pub fn new_phrase() -> Result<Zeroizing<String>> {
    Ok(zcash_omr::new_phrase(&mut rng()?))
}

/// See [`zcash_omr::seed_from_phrase`]. It takes the binding's copies of both texts, and wipes them.
pub fn seed_from_phrase(phrase: String, passphrase: String) -> Result<Zeroizing<Vec<u8>>> {
    let (phrase, passphrase) = (Zeroizing::new(phrase), Zeroizing::new(passphrase));
    Ok(Zeroizing::new(zcash_omr::seed_from_phrase(&phrase, &passphrase)?.to_vec()))
}
