//! Compact blocks (ZIP 307), cut down to the fields on which all servers agree.
//!
//! A compact block has just enough of each shielded transaction for a wallet to find its notes and
//! see its spends. The types here are the checked form of the [`lightwalletd`](crate::lightwalletd)
//! messages, and hold exactly the fields that the page hash covers in [Summaries] of the detector
//! protocol draft.
//!
//! [Summaries]: crate::drafts::detector_protocol#summaries

use crate::{
    MAX_HEIGHT, PerPool, Pool, Result,
    error::error,
    lightwalletd::{
        ChainMetadata, CompactBlock, CompactOrchardAction, CompactSaplingOutput,
        CompactSaplingSpend, CompactTx,
    },
};

/// A block's shielded transactions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its height.
    pub height: u32,
    /// Its hash, in internal byte order.
    pub hash: [u8; 32],
    /// The hash of the block before it.
    pub parent: [u8; 32],
    /// Its header's time, in seconds since 1970.
    pub time: u32,
    /// The number of leaves in each pool's note commitment tree after this block.
    pub trees: PerPool<u64>,
    /// Its transactions that have a shielded spend or output, in order.
    pub transactions: Vec<Transaction>,
}

/// A transaction's nullifiers and outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transaction {
    /// Its place among all of its block's transactions.
    pub index: u32,
    /// Its id, in internal byte order.
    pub txid: [u8; 32],
    /// The nullifiers of its Sapling spends. The other pools' are in their outputs.
    pub sapling_nullifiers: Vec<[u8; 32]>,
    /// Its Sapling outputs, and its Orchard and Ironwood actions.
    pub outputs: PerPool<Vec<Output>>,
}

/// All that trial decryption needs of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// The action's nullifier, which is the new note's ρ. Zero for Sapling.
    pub nullifier: [u8; 32],
    /// The note commitment: cmx, or cmu in Sapling.
    pub commitment: [u8; 32],
    /// The sender's ephemeral public key, epk.
    pub ephemeral_key: [u8; 32],
    /// The note, encrypted, without its memo.
    pub ciphertext: [u8; 52],
}

impl Transaction {
    /// Every nullifier that it reveals, with its pool.
    pub fn nullifiers(&self) -> impl Iterator<Item = (Pool, &[u8; 32])> {
        let actions = self.each_output().filter(|(pool, ..)| *pool != Pool::Sapling);
        let spends = self.sapling_nullifiers.iter().map(|nullifier| (Pool::Sapling, nullifier));
        spends.chain(actions.map(|(pool, _, output)| (pool, &output.nullifier)))
    }

    /// Every output, with its pool and its index there, in the order of their numbers.
    pub fn each_output(&self) -> impl Iterator<Item = (Pool, u32, &Output)> {
        self.outputs.iter().flat_map(|(pool, outputs)| {
            outputs.iter().zip(0..).map(move |(output, index)| (pool, index, output))
        })
    }

    /// Whether it has any shielded spend or output.
    pub fn is_shielded(&self) -> bool {
        !self.sapling_nullifiers.is_empty() || self.each_output().next().is_some()
    }
}

fn field<const N: usize>(name: &str, bytes: &[u8]) -> Result<[u8; N]> {
    bytes.try_into().map_err(|_| {
        error!(Malformed, "a compact block's {name} has {} bytes, not {N}", bytes.len())
    })
}

impl TryFrom<CompactBlock> for Block {
    type Error = crate::Error;

    fn try_from(block: CompactBlock) -> Result<Self> {
        let height = u32::try_from(block.height).ok().filter(|&height| height < MAX_HEIGHT);
        let height = height
            .ok_or_else(|| error!(Malformed, "a compact block has height {}", block.height))?;
        let sizes = block.chain_metadata.ok_or_else(|| {
            error!(Malformed, "compact block {height} has no tree sizes: the server is too old")
        })?;
        let sizes = [
            sizes.sapling_commitment_tree_size,
            sizes.orchard_commitment_tree_size,
            sizes.ironwood_commitment_tree_size,
        ];
        let mut transactions =
            block.vtx.iter().map(Transaction::try_from).collect::<Result<Vec<_>>>()?;
        transactions.retain(Transaction::is_shielded);
        Ok(Self {
            height,
            hash: field("hash", &block.hash)?,
            parent: field("parent hash", &block.prev_hash)?,
            time: block.time,
            trees: PerPool(sizes.map(u64::from)),
            transactions,
        })
    }
}

impl TryFrom<&CompactTx> for Transaction {
    type Error = crate::Error;

    fn try_from(transaction: &CompactTx) -> Result<Self> {
        let output = |nullifier, commitment, ephemeral_key, ciphertext| {
            Ok(Output {
                nullifier: field("nullifier", nullifier)?,
                commitment: field("note commitment", commitment)?,
                ephemeral_key: field("ephemeral key", ephemeral_key)?,
                ciphertext: field("ciphertext", ciphertext)?,
            })
        };
        let sapling = (transaction.outputs.iter())
            .map(|o| output(&[0; 32], &o.cmu, &o.ephemeral_key, &o.ciphertext));
        let [orchard, ironwood] =
            [&transaction.actions, &transaction.ironwood_actions].map(|all| {
                let actions = all
                    .iter()
                    .map(|a| output(&a.nullifier, &a.cmx, &a.ephemeral_key, &a.ciphertext));
                actions.collect::<Result<_>>()
            });
        let spends = transaction.spends.iter().map(|spend| field("nullifier", &spend.nf));
        Ok(Self {
            index: u32::try_from(transaction.index)
                .map_err(|_| error!(Malformed, "a transaction has index {}", transaction.index))?,
            txid: field("txid", &transaction.txid)?,
            sapling_nullifiers: spends.collect::<Result<_>>()?,
            outputs: PerPool([sapling.collect::<Result<_>>()?, orchard?, ironwood?]),
        })
    }
}

impl From<&Block> for CompactBlock {
    fn from(block: &Block) -> Self {
        Self {
            height: block.height.into(),
            hash: block.hash.into(),
            prev_hash: block.parent.into(),
            time: block.time,
            vtx: block.transactions.iter().map(Into::into).collect(),
            chain_metadata: Some(ChainMetadata {
                sapling_commitment_tree_size: block.trees[Pool::Sapling] as u32,
                orchard_commitment_tree_size: block.trees[Pool::Orchard] as u32,
                ironwood_commitment_tree_size: block.trees[Pool::Ironwood] as u32,
            }),
        }
    }
}

impl From<&Transaction> for CompactTx {
    fn from(transaction: &Transaction) -> Self {
        let action = |output: &Output| CompactOrchardAction {
            nullifier: output.nullifier.into(),
            cmx: output.commitment.into(),
            ephemeral_key: output.ephemeral_key.into(),
            ciphertext: output.ciphertext.into(),
        };
        let output = |output: &Output| CompactSaplingOutput {
            cmu: output.commitment.into(),
            ephemeral_key: output.ephemeral_key.into(),
            ciphertext: output.ciphertext.into(),
        };
        let spend = |nullifier: &[u8; 32]| CompactSaplingSpend { nf: nullifier.into() };
        Self {
            index: transaction.index.into(),
            txid: transaction.txid.into(),
            spends: transaction.sapling_nullifiers.iter().map(spend).collect(),
            outputs: transaction.outputs[Pool::Sapling].iter().map(output).collect(),
            actions: transaction.outputs[Pool::Orchard].iter().map(action).collect(),
            ironwood_actions: transaction.outputs[Pool::Ironwood].iter().map(action).collect(),
        }
    }
}
