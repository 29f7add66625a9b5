//! See [`zcash_omr_fuzz::text`].

#![no_main]

zcash_omr_fuzz::target!(text);
