//! The specifications that the SDK implements. Its modules link the sections that they follow.
//!
//! A ZIP is a Zcash Improvement Proposal. The three drafts here have no numbers yet, and give every
//! byte that another implementation needs. Read [`clue_keys`] first, then [`clue_carriers`], then
//! [`detector_protocol`]. The optional services are in no draft, so [`formats`] describes them.
//!
//! These modules hold no code. A path in their text, such as `docs/security.md`, names a file of
//! the zcash-omr repository.

// The files are symlinks, so that `cargo package` puts their text in the crate. Only rustdoc reads
// them. Markdown takes the first definition of a link, so those here replace the files' own.

/// The ZIP draft on clue keys: how they are derived, how an address holds one, and how clues are made.
///
/// [draft-clue-carriers]: crate::drafts::clue_carriers
/// [draft-detector-protocol]: crate::drafts::detector_protocol
///
#[cfg_attr(all(doc, not(doctest)), doc = include_str!("../zip-drafts/draft-zcash-omr-clue-keys.md"))]
pub mod clue_keys {}

/// The ZIP draft on carriers: where a transaction holds its clues and change tags, and what they cost.
///
/// [draft-clue-keys]: crate::drafts::clue_keys
/// [draft-detector-protocol]: crate::drafts::detector_protocol
///
#[cfg_attr(all(doc, not(doctest)), doc = include_str!("../zip-drafts/draft-zcash-omr-clue-carriers.md"))]
pub mod clue_carriers {}

/// The ZIP draft on the detector protocol: its routes and messages, and the rules of a sync.
///
/// [draft-clue-keys]: crate::drafts::clue_keys
/// [draft-clue-carriers]: crate::drafts::clue_carriers
///
#[cfg_attr(all(doc, not(doctest)), doc = include_str!("../zip-drafts/draft-zcash-omr-detector-protocol.md"))]
pub mod detector_protocol {}

/// The messages of the directory and of vaults, which are not part of any ZIP draft.
///
/// [draft-detector-protocol]: crate::drafts::detector_protocol
///
#[cfg_attr(all(doc, not(doctest)), doc = include_str!("../docs/formats.md"))]
pub mod formats {}
