//! See [`zcash_omr_fuzz::files`].

#![no_main]

zcash_omr_fuzz::target!(files);
