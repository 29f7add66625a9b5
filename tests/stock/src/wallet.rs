//! A light wallet that is librustzcash alone: `scan_cached_blocks` into `zcash_client_sqlite`.

use std::convert::Infallible;

use anyhow::{Context, Result, anyhow};
use rand::rngs::ThreadRng;
use secrecy::SecretVec;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use zcash_client_backend::data_api::chain::error::Error;
use zcash_client_backend::data_api::chain::{BlockSource, ChainState, scan_cached_blocks};
use zcash_client_backend::data_api::wallet::input_selection::{GreedyInputSelector, SpendPolicy};
use zcash_client_backend::data_api::wallet::{ConfirmationsPolicy, propose_transfer};
use zcash_client_backend::data_api::{AccountBirthday, WalletRead, WalletWrite};
use zcash_client_backend::fees::{
    DustOutputPolicy, StandardFeeRule, standard::SingleOutputChangeStrategy,
};
use zcash_client_backend::proto::compact_formats::CompactBlock;
use zcash_client_backend::util::SystemClock;
use zcash_client_sqlite::{AccountUuid, WalletDb, wallet::init::init_wallet_db};
use zcash_protocol::consensus::BlockHeight;
use zcash_protocol::local_consensus::LocalNetwork;
use zcash_protocol::{ShieldedPool, value::Zatoshis};
use zip321::{Payment, TransactionRequest};

use crate::light_client::LightClient;

/// What an account holds in each pool, in zatoshis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the pools' names say it")]
pub struct PoolBalances {
    pub sapling: u64,
    pub orchard: u64,
    pub ironwood: u64,
}

impl PoolBalances {
    /// Their sum.
    pub fn total(self) -> u64 {
        self.sapling + self.orchard + self.ironwood
    }
}

impl From<zcash_omr::Balance> for PoolBalances {
    fn from(balance: zcash_omr::Balance) -> Self {
        Self { sapling: balance.sapling, orchard: balance.orchard, ironwood: balance.ironwood }
    }
}

/// A regtest wallet with one account, in a database file of its own.
pub struct StockWallet {
    db: WalletDb<rusqlite::Connection, LocalNetwork, SystemClock, ThreadRng>,
    account: AccountUuid,
    network: LocalNetwork,
    server: LightClient,
    /// The chain as far as it is scanned.
    state: ChainState,
    _folder: TempDir,
}

impl StockWallet {
    /// Blocks are downloaded and scanned this many at a time. Each batch costs a tree state and a commit.
    pub const BATCH: u32 = 1000;

    /// Restores [`zcash_omr_tests::account`]`(number)` from the light-wallet server at `url`, and scans
    /// nothing yet. On its chain, NU6.3 and NU7 start at `ironwood_height`.
    pub fn restore(number: u8, birthday: u32, url: &str, ironwood_height: u32) -> Result<Self> {
        let (network, server) = (network(ironwood_height), LightClient::new(url)?);
        let state = match birthday {
            // Servers read height 0 as no height.
            ..=1 => {
                let first = server.blocks(1, 1)?.pop().context("the server gave no block")?;
                ChainState::empty(0.into(), first.prev_hash())
            }
            _ => server.chain_state(birthday - 1)?,
        };
        let (folder, seed) = (TempDir::new()?, || SecretVec::new(vec![number; 32]));
        let path = folder.path().join("wallet.sqlite");
        let mut db = WalletDb::for_path(path, network, SystemClock, rand::rng())?;
        init_wallet_db(&mut db, Some(seed()))?;
        let birthday = AccountBirthday::from_parts(state.clone(), None);
        let (account, _) = db.create_account("main", &seed(), &birthday, None)?;
        Ok(Self { db, account, network, server, state, _folder: folder })
    }

    /// Scans to the server's tip. It reads no memos, and does not follow reorgs.
    pub fn sync(&mut self) -> Result<PoolBalances> {
        let tip = self.server.tip_height()?;
        self.db.update_chain_tip(tip.into())?;
        for first in (u32::from(self.state.block_height()) + 1..=tip).step_by(Self::BATCH as usize)
        {
            let last = tip.min(first + Self::BATCH - 1);
            let blocks = Batch(self.server.blocks(first, last)?);
            let (db, limit) = (&mut self.db, Self::BATCH as usize);
            scan_cached_blocks(&self.network, &blocks, db, first.into(), &self.state, limit)
                .map_err(|cause| anyhow!("cannot scan from {first}: {cause}"))?;
            self.state = self.server.chain_state(last)?;
        }
        let summary = self.db.get_wallet_summary(ConfirmationsPolicy::MIN)?;
        let balance =
            summary.context("the wallet has no summary")?.account_balances()[&self.account];
        Ok(PoolBalances {
            sapling: balance.sapling_balance().total().into(),
            orchard: balance.orchard_balance().total().into(),
            ironwood: balance.ironwood_balance().total().into(),
        })
    }

    /// Proposes a payment to `address`, and sends nothing.
    pub fn propose(&mut self, address: &str, zatoshis: u64) -> Result<()> {
        let payment = Payment::without_memo(address.parse()?, Zatoshis::from_u64(zatoshis)?);
        let strategy = SingleOutputChangeStrategy::new(
            StandardFeeRule::Zip317,
            None,
            ShieldedPool::Ironwood,
            DustOutputPolicy::default(),
        );
        let proposal = propose_transfer::<_, _, _, _, Infallible>(
            &mut self.db,
            &self.network,
            self.account,
            &GreedyInputSelector::new(),
            &strategy,
            TransactionRequest::new(vec![payment])?,
            ConfirmationsPolicy::MIN,
            &SpendPolicy::default(),
            None,
            None,
        );
        proposal.map(drop).map_err(|cause| anyhow!("{cause}"))
    }
}

fn network(ironwood_height: u32) -> LocalNetwork {
    let (first, ironwood) = (Some(1.into()), Some(ironwood_height.into()));
    LocalNetwork {
        overwinter: first,
        sapling: first,
        blossom: first,
        heartwood: first,
        canopy: first,
        nu5: first,
        nu6: first,
        nu6_1: first,
        nu6_2: first,
        nu6_3: ironwood,
        nu7: ironwood,
    }
}

/// Consecutive blocks, cached in memory.
struct Batch(Vec<CompactBlock>);

impl BlockSource for Batch {
    type Error = Infallible;

    fn with_blocks<F, E>(
        &self,
        from: Option<BlockHeight>,
        limit: Option<usize>,
        each: F,
    ) -> Result<(), Error<E, Infallible>>
    where
        F: FnMut(CompactBlock) -> Result<(), Error<E, Infallible>>,
    {
        let blocks = self.0.iter().filter(|block| from.is_none_or(|from| block.height() >= from));
        blocks.take(limit.unwrap_or(usize::MAX)).cloned().try_for_each(each)
    }
}
