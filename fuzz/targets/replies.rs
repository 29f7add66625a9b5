//! See [`zcash_omr_fuzz::replies`].

#![no_main]

zcash_omr_fuzz::target!(replies);
