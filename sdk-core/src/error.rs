//! This crate's error type, and the stable codes that every language binding shares. They are in
//! no draft.

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with a stable [`ErrorCode`] for programs and a one-line message for people. The
/// message holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: ErrorCode,
    message: String,
}

impl Error {
    /// An error of this kind. The message must hold no secret.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// What kind of failure this is.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// Whether a server is busy or failing, so that the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self.code, ErrorCode::DetectorUnavailable | ErrorCode::LightwalletdUnavailable)
    }
}

impl From<zcash_omr_protocol::Error> for Error {
    fn from(cause: zcash_omr_protocol::Error) -> Self {
        use zcash_omr_protocol::Error::{InvalidArgument, Malformed, TooLarge};
        match cause {
            Malformed(message) => Self::new(ErrorCode::BadResponse, message),
            InvalidArgument(message) => Self::new(ErrorCode::InvalidArgument, message),
            TooLarge(message) => Self::new(ErrorCode::TooLarge, message),
        }
    }
}

/// An [`Error`] with the named code and a formatted message.
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorCode::$code, format!($($message)+))
    };
}
pub(crate) use error;

macro_rules! error_codes {
    ($($(#[$doc:meta])+ $name:ident = $text:literal,)+) => {
        /// The kinds of [`Error`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])+ $name,)+
        }

        impl ErrorCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name,)+];

            /// The code's name, which is the same in every language binding.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)+
                }
            }
        }
    };
}

error_codes! {
    /// An argument is out of range, or a call came at the wrong time.
    InvalidArgument = "invalid_argument",
    /// Input is past a stated size limit.
    TooLarge = "too_large",
    /// A seed or viewing key cannot be used.
    InvalidKey = "invalid_key",
    /// Text is neither a Zcash address nor a `zcash:` URI.
    NotZcash = "not_zcash",
    /// An address is damaged, or of a kind that does not fit.
    InvalidAddress = "invalid_address",
    /// A `zcash:` URI breaks ZIP 321.
    InvalidUri = "invalid_uri",
    /// A memo is too long or wrongly encoded.
    InvalidMemo = "invalid_memo",
    /// An address, key, transaction or detector belongs to another network.
    WrongNetwork = "wrong_network",
    /// An address has a shielded receiver that the account does not own.
    ForeignAddress = "foreign_address",
    /// A PCZT cannot be read, or lacks what a clue needs.
    InvalidPczt = "invalid_pczt",
    /// A PCZT is already finalised or signed, so its outputs cannot change.
    PcztFinalised = "pczt_finalised",
    /// A PCZT has too few dummy Ironwood actions for the `shielded` carrier.
    InsufficientPadding = "insufficient_padding",
    /// A PCZT's fee does not cover the carrier.
    InsufficientFee = "insufficient_fee",
    /// A proposal has several steps, which no PCZT can hold.
    UnsupportedProposal = "unsupported_proposal",
    /// librustzcash made a PCZT in a way that this release does not know.
    UnsupportedBackend = "unsupported_backend",
    /// Saved state is damaged, is from a later release, or belongs to other keys.
    InvalidState = "invalid_state",
    /// No server has the first block that the wallet needs.
    BirthdayTooEarly = "birthday_too_early",
    /// The detector is busy or failing. The same request may succeed later.
    DetectorUnavailable = "detector_unavailable",
    /// The detector refused a request.
    DetectorRefused = "detector_refused",
    /// A response is not what the protocol allows.
    BadResponse = "bad_response",
    /// Another device changed the vault during the operation. Trying again is safe.
    Conflict = "conflict",
    /// The vault has no room for another name.
    VaultFull = "vault_full",
    /// The detector no longer has a vault that this one saw. It has expired, or was erased or lost.
    VaultGone = "vault_gone",
    /// What the vault holds is not what was written.
    Tampered = "tampered",
    /// The light-wallet server is busy or failing. The same request may succeed later.
    LightwalletdUnavailable = "lightwalletd_unavailable",
    /// The light-wallet server refused a request.
    LightwalletdRefused = "lightwalletd_refused",
    /// The detector and the light-wallet server give different blocks. Nothing was taken from those.
    ServersDisagree = "servers_disagree",
    /// The servers' chain is not the wallet's, and no reorg explains it. Nothing was forgotten.
    DifferentChain = "different_chain",
    /// A server is behind the wallet, the other server or the clock, so the balance is not final.
    Stale = "stale",
    /// A recovery phrase has the wrong number of words, an unknown word or a bad checksum.
    InvalidPhrase = "invalid_phrase",
    /// The wallet must sync before it can send.
    NotSynced = "not_synced",
    /// The notes that can be spent now do not cover the payments and the fee.
    InsufficientFunds = "insufficient_funds",
    /// A TEX address takes only transparent funds, and this wallet has none.
    TexAddress = "tex_address",
    /// An address has expired, or could before the transaction is mined.
    AddressExpired = "address_expired",
    /// The wallet's notes have changed, so that a proposal's terms no longer hold. Nothing was sent.
    ProposalOutdated = "proposal_outdated",
    /// The node refused a transaction. Its notes can be spent again.
    TransactionRefused = "transaction_refused",
    /// Sapling's parameters are needed, and are missing or not the right ones.
    SaplingParameters = "sapling_parameters",
    /// A transaction could not be built or proved. Nothing was sent.
    ProvingFailed = "proving_failed",
    /// The birthday is a height that the chain cannot have reached, or a time in the future.
    BirthdayTooLate = "birthday_too_late",
}
