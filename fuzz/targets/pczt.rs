//! See [`zcash_omr_fuzz::pczt`].

#![no_main]

zcash_omr_fuzz::target!(pczt);
