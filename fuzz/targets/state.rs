//! See [`zcash_omr_fuzz::state`].

#![no_main]

zcash_omr_fuzz::target!(state);
