//! A vault's settings, which choose the shape of a new one. Shapes are in no draft: see [Vaults] in
//! the page on formats.
//!
//! [Vaults]: zcash_omr_protocol::drafts::formats#vaults

use onion_oram::{MAX_LEVELS, MAX_VALUE_BYTES, MIN_LEVELS, Shape};

use crate::{Result, error::error};

/// Where a vault was made, and the size of a new one, which the detector sees. A vault that exists keeps
/// its own size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VaultOptions {
    /// The most names, up to 15,936. It is rounded up to 249 times a power of two. The default is 996.
    pub capacity: usize,
    /// The longest value, up to 65,536 bytes. Every access costs as if for this many. The default is
    /// 7,000.
    pub max_value_bytes: usize,
    /// The URL that the detector had when the vault was made, if it has moved since. The detector is shown
    /// that URL's key, so name only one that you know to have been its own.
    pub original_url: Option<String>,
    /// Small buckets on a toy ring, which hide nothing.
    #[cfg(feature = "insecure")]
    pub insecure: bool,
}

impl Default for VaultOptions {
    fn default() -> Self {
        Self {
            capacity: 996,
            max_value_bytes: 7000,
            original_url: None,
            #[cfg(feature = "insecure")]
            insecure: false,
        }
    }
}

impl VaultOptions {
    pub(super) fn shape(&self) -> Result<Shape> {
        let shape = |levels| {
            #[cfg(feature = "insecure")]
            if self.insecure {
                return Shape::insecure(levels, self.max_value_bytes).ok();
            }
            Shape::new(levels, self.max_value_bytes).ok()
        };
        let mut shapes = (MIN_LEVELS..=MAX_LEVELS).filter_map(shape);
        shapes.find(|shape| (1..=shape.capacity()).contains(&self.capacity)).ok_or_else(|| {
            error!(
                InvalidArgument,
                "a vault holds 1 to 15936 names, and its limit on values is 1 to {MAX_VALUE_BYTES} bytes"
            )
        })
    }
}
