//! See [`zcash_omr_fuzz::bridge`].

#![no_main]

zcash_omr_fuzz::target!(bridge);
