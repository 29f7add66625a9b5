//! See [`zcash_omr_fuzz::carriers`].

#![no_main]

zcash_omr_fuzz::target!(carriers);
