//! How far a vault's operation has come, for an app to show. It implements no draft.

/// What an operation is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VaultPhase {
    /// Reading what has changed since the last operation, or everything before the first.
    Opening,
    /// Making the vault.
    Creating,
    /// An eviction, which moves the stored values to new hidden places. It comes once in 249
    /// operations, and takes the detector many seconds.
    Evicting,
    /// The get, put, delete or erasure itself.
    Accessing,
}

impl VaultPhase {
    /// The phase's name, which is the same in every language binding.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Opening => "opening",
            Self::Creating => "creating",
            Self::Evicting => "evicting",
            Self::Accessing => "accessing",
        }
    }
}

/// How far an operation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VaultProgress {
    /// What it is busy with.
    pub phase: VaultPhase,
    /// The phase's steps that are done.
    pub done: usize,
    /// The number of steps in the phase.
    pub total: usize,
}
