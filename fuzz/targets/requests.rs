//! See [`zcash_omr_fuzz::requests`].

#![no_main]

zcash_omr_fuzz::target!(requests);
