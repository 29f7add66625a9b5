//! See [`zcash_omr_fuzz::opt_in`].

#![no_main]

zcash_omr_fuzz::target!(opt_in);
