//! Why a transaction does not enter the mempool.

/// Why the chain refused a transaction.
///
/// Wallets tell these apart by their words, which are Zebra 7's, without the values that it quotes.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It is in the mempool already.
    #[error("transaction already exists in mempool")]
    InMempool,
    /// It is in a block already.
    #[error(
        "any transaction with the same effects will be rejected from the mempool until a chain \
         reset: transaction was committed to the best chain"
    )]
    Mined,
    /// It uses something that this chain does not have.
    #[error("the demo chain does not take {0}")]
    Unsupported(&'static str),
    /// It breaks the relay rules for OP_RETURN.
    #[error("transaction is non-standard")]
    NonStandard,
    /// Its expiry height has passed.
    #[error("transaction must not be mined at a block greater than its expiry")]
    Expired,
    /// Its fee is below ZIP 317's.
    #[error(
        "failed to verify ZIP-317 transaction rules, transaction was not inserted to mempool: \
         Unpaid actions is higher than the limit"
    )]
    Fee,
    /// It spends from a tree that no block has.
    #[error("could not contextually validate transaction on best chain: unknown anchor")]
    UnknownAnchor,
    /// It spends a note that a block has spent, or one note twice.
    #[error(
        "could not contextually validate transaction on best chain: double-spend: duplicate nullifier"
    )]
    DoubleSpend,
    /// It spends a note that a transaction in the mempool spends.
    #[error(
        "any transaction with the same effects will be rejected from the mempool until the next \
         chain tip block: transaction rejected because another transaction in the mempool has \
         already spent some of its inputs"
    )]
    Conflict,
    /// A proof or a signature is wrong.
    #[error("proof or signature verification failed")]
    Unauthorized,
}
