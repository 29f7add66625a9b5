//! Sets of block heights.

use std::ops::RangeInclusive;

use zcash_protocol::consensus::BlockHeight;

pub(crate) type Heights = RangeInclusive<BlockHeight>;

/// Ranges in order, of which no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct HeightSet(Vec<Heights>);

impl HeightSet {
    pub(crate) fn ranges(&self) -> &[Heights] {
        &self.0
    }

    pub(crate) fn insert(&mut self, heights: Heights) {
        if heights.is_empty() {
            return;
        }
        let (mut first, mut last) = heights.into_inner();
        self.0.retain(|other| {
            let touches = *other.start() <= last + 1 && first <= *other.end() + 1;
            if touches {
                (first, last) = (first.min(*other.start()), last.max(*other.end()));
            }
            !touches
        });
        self.0.insert(self.0.partition_point(|other| *other.end() < first), first..=last);
    }

    /// Removes every height above this one.
    pub(crate) fn truncate(&mut self, height: BlockHeight) {
        self.0.retain_mut(|range| {
            *range = *range.start()..=height.min(*range.end());
            !range.is_empty()
        });
    }

    /// The last height of the unbroken run after `height`, or `height` itself if the next is missing.
    pub(crate) fn run_after(&self, height: BlockHeight) -> BlockHeight {
        self.0
            .iter()
            .find(|range| range.contains(&(height + 1)))
            .map_or(height, |range| *range.end())
    }

    pub(crate) fn last(&self) -> Option<BlockHeight> {
        self.0.last().map(|range| *range.end())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_acts_as_a_plain_set(steps in prop::collection::vec((0u32..30, 0u32..30, 0..5), 0..12)) {
            let (mut set, mut plain) = (HeightSet::default(), BTreeSet::new());
            for (first, last, kind) in steps {
                if kind == 0 {
                    set.truncate(last.into());
                    plain.retain(|&height| height <= last);
                } else {
                    set.insert(first.into()..=last.into());
                    plain.extend(first..=last);
                }
                for height in 0..30 {
                    let end = (height + 1..).take_while(|next| plain.contains(next)).last();
                    prop_assert_eq!(set.run_after(height.into()), end.unwrap_or(height).into());
                }
                prop_assert_eq!(set.last().map(u32::from), plain.last().copied());
            }
        }
    }
}
