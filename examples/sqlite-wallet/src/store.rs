//! The stock wallet. Nothing here knows of clues.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rand::rngs::ThreadRng;
use secrecy::SecretVec;
use zcash_client_backend::data_api::chain::scan_cached_blocks;
use zcash_client_backend::data_api::wallet::ConfirmationsPolicy;
use zcash_client_backend::data_api::{AccountBirthday, WalletRead, WalletWrite};
use zcash_client_backend::util::SystemClock;
use zcash_client_sqlite::{AccountUuid, WalletDb, wallet::init::init_wallet_db};
use zcash_omr::check_seed;
use zcash_omr_net::Node;
use zcash_omr_send::Consensus;
use zcash_protocol::TxId;

use crate::blocks::{Blocks, chain_state};

/// Blocks are scanned this many at a time.
const BATCH: u32 = 1000;
/// How far each step back goes, in search of a reorg's fork.
const REWIND: u32 = 10;

/// A `WalletDb` on a file.
pub type Db = WalletDb<rusqlite::Connection, Consensus, SystemClock, ThreadRng>;

/// What identifies an output: its txid as explorers show it, its pool's name, and its index there.
pub type OutputId = (String, &'static str, u32);

/// A wallet database with one account.
pub struct Store {
    /// The database.
    pub db: Db,
    /// The account.
    pub account: AccountUuid,
    /// Its network.
    pub consensus: Consensus,
    path: PathBuf,
}

impl Store {
    /// Opens the database, or creates it with the seed's first account, born at `birthday`.
    pub fn open(path: &Path, seed: &[u8], birthday: u32, node: &Node) -> Result<Self> {
        let seed = check_seed(seed)?;
        let (consensus, seed) =
            (Consensus::from(node.network()?), || SecretVec::new(seed.to_vec()));
        let mut db = WalletDb::for_path(path, consensus, SystemClock, rand::rng())
            .with_context(|| format!("cannot open {}", path.display()))?;
        init_wallet_db(&mut db, Some(seed()))
            .with_context(|| format!("cannot use {}", path.display()))?;
        let account = match db.get_account_ids()?.first() {
            Some(account) => *account,
            None => {
                let tip = node.tip_height()?;
                ensure!(
                    birthday.saturating_sub(1) <= tip,
                    "the birthday, height {birthday}, is past the node's last block, {tip}"
                );
                let birthday = AccountBirthday::from_parts(
                    chain_state(node, birthday.saturating_sub(1))?,
                    None,
                );
                db.create_account("main", &seed(), &birthday, None)?.0
            }
        };
        ensure!(db.validate_seed(account, &seed())?, "the database belongs to another seed");
        Ok(Self { db, account, consensus, path: path.to_owned() })
    }

    /// The account's first block.
    pub fn birthday(&self) -> Result<u32> {
        Ok(self.db.get_account_birthday(self.account)?.into())
    }

    /// The last block that the wallet's own scan has covered.
    pub fn scanned_through(&self) -> Result<u32> {
        let last = self.db.block_max_scanned()?.map(|block| block.block_height().into());
        Ok(last.unwrap_or(self.birthday()?.saturating_sub(1)))
    }

    /// Trial-decrypts up to the node's tip, after undoing any blocks that have left the chain.
    pub fn scan(&mut self, node: &Node) -> Result<()> {
        let (tip, first) = (node.tip_height()?, self.birthday()?.saturating_sub(1));
        let mut state = chain_state(node, self.scanned_through()?.min(tip))?;
        while u32::from(state.block_height()) > first
            && self.db.get_block_hash(state.block_height())? != Some(state.block_hash())
        {
            state = chain_state(
                node,
                u32::from(state.block_height()).saturating_sub(REWIND).max(first),
            )?;
        }
        if u32::from(state.block_height()) < self.scanned_through()? {
            self.db.truncate_to_chain_state(state.clone())?;
        }
        self.db.update_chain_tip(tip.into())?;
        while u32::from(state.block_height()) < tip {
            let last = tip.min(u32::from(state.block_height()) + BATCH);
            let blocks = Blocks::read(node, self.consensus, &state, last)?;
            scan_cached_blocks(
                &self.consensus,
                &blocks,
                &mut self.db,
                state.block_height() + 1,
                &state,
                BATCH as usize,
            )
            .map_err(|cause| anyhow!("cannot scan: {cause}"))?;
            state = chain_state(node, last)?;
        }
        Ok(())
    }

    /// The account's balance in zatoshis, with what is still unconfirmed.
    pub fn balance(&self) -> Result<u64> {
        let summary = self.db.get_wallet_summary(ConfirmationsPolicy::MIN)?;
        let balance = summary
            .and_then(|summary| Some(summary.account_balances().get(&self.account)?.total()));
        Ok(balance.map_or(0, u64::from))
    }

    /// The height and amount of each shielded payment that the scan has found.
    pub fn payments(&self) -> Result<Vec<(OutputId, u32, u64)>> {
        let views = rusqlite::Connection::open(&self.path)?;
        let mut query = views.prepare(
            "SELECT txid, output_pool, output_index, tx_mined_height, value FROM v_tx_outputs
             WHERE to_account_uuid = ?1 AND output_pool > 0 AND tx_mined_height IS NOT NULL AND NOT is_change",
        )?;
        let rows = query.query_map([self.account.expose_uuid()], |row| {
            let pool = match row.get::<_, u8>(1)? {
                2 => "sapling",
                3 => "orchard",
                _ => "ironwood",
            };
            Ok((
                (TxId::from_bytes(row.get(0)?).to_string(), pool, row.get(2)?),
                row.get(3)?,
                row.get(4)?,
            ))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The fee that the wallet has on record for one of its transactions.
    pub fn fee_paid(&self, txid: TxId) -> Result<u64> {
        let query = "SELECT fee_paid FROM v_transactions WHERE txid = ?1";
        Ok(rusqlite::Connection::open(&self.path)?
            .query_row(query, [txid.as_ref()], |row| row.get(0))?)
    }
}
