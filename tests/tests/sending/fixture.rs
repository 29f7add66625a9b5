//! A wallet with notes in every pool, and addresses of every kind.

use std::sync::LazyLock;

use demo_chain::unproved;
use orchard::keys::Scope;
use zcash_address::unified::{self, Encoding, MetadataItem, Revision, Uitem};
use zcash_address::{ToAddress, ZcashAddress};
use zcash_omr::{Address, Funds, Keys, Network, Pool, Result, SyncOptions, Wallet};
use zcash_omr_send::{Amount, Pay, Proposal, ProposeOptions, sign};
use zcash_omr_tests::{World, account, pay, spending::sapling_address};
use zcash_protocol::consensus::NetworkType::Regtest;

pub const SENDER: u8 = 1;
pub const SEED: [u8; 32] = [SENDER; 32];
pub const PAYEE: u8 = 2;
pub const NOW: u64 = 1_800_000_000;
/// The demo chain's marginal fee.
pub const RATE: u64 = 5000;
/// The sender has a note of each amount in each pool, oldest first.
pub const NOTES: [u64; 3] = [1_000_000, 300_000, 2_000_000];

/// A chain on which the sender holds [`NOTES`], and its wallet.
pub fn funded() -> (World, Wallet) {
    let (world, keys) = (World::default(), account(SENDER));
    let (ironwood, sapling) = (keys.address(0).unwrap(), sapling_address(SENDER));
    let orchard = keys.orchard_full().unwrap().address_at(0u32, Scope::External);
    for amount in NOTES {
        let payment = pay(None, &[(&ironwood, amount), (&sapling, amount)]);
        world.chain.mine(vec![payment, unproved::orchard_gift(orchard, amount)]);
    }
    let wallet = restore(&world, keys);
    (world, wallet)
}

pub fn restore(world: &World, keys: Keys) -> Wallet {
    let mut wallet = Wallet::new(keys, 1);
    world.current().sync(&mut wallet, SyncOptions::default());
    wallet
}

/// The funds of [`funded`] in these pools, for tests that mine nothing.
pub fn funds(pools: &[Pool]) -> Funds {
    static FUNDS: LazyLock<Funds> = LazyLock::new(|| funded().1.funds().unwrap());
    only(FUNDS.clone(), pools)
}

pub fn only(mut funds: Funds, pools: &[Pool]) -> Funds {
    funds.notes.retain(|note| pools.contains(&note.payment().pool()));
    funds
}

/// The payee's Unified Address, with its clue key.
pub fn payee() -> Address {
    account(PAYEE).address(0).unwrap()
}

pub fn max(address: Address) -> Pay {
    Pay { address, amount: Amount::Max, memo: None }
}

pub fn propose(funds: &Funds, pays: &[Pay]) -> Result<Proposal> {
    propose_with(funds, pays, ProposeOptions::default())
}

pub fn propose_with(funds: &Funds, pays: &[Pay], options: ProposeOptions) -> Result<Proposal> {
    Proposal::new(funds, pays, &options, NOW, &mut rand::rng())
}

pub fn build(proposal: &Proposal, funds: &Funds) -> Result<Vec<u8>> {
    Ok(proposal.to_pczt(funds, NOW, &mut rand::rng())?.to_vec())
}

pub fn signed(pczt: &[u8]) -> Vec<u8> {
    sign(pczt, &SEED, Network::Regtest, 0, &mut rand::rng()).unwrap().to_vec()
}

fn parse(address: ZcashAddress) -> Address {
    address.encode().parse().unwrap()
}

pub fn p2pkh() -> Address {
    parse(ZcashAddress::from_transparent_p2pkh(Regtest, [1; 20]))
}

pub fn p2sh() -> Address {
    parse(ZcashAddress::from_transparent_p2sh(Regtest, [2; 20]))
}

pub fn tex() -> Address {
    parse(ZcashAddress::from_tex(Regtest, [3; 20]))
}

/// An account's Sapling address in its own encoding, which has no room for a clue key.
pub fn legacy_sapling(number: u8) -> Address {
    let receiver = account(number).sapling_full().unwrap().default_address().1;
    parse(ZcashAddress::from_sapling(Regtest, receiver.to_bytes()))
}

/// A Revision 2 Unified Address.
pub fn unified(receiver: unified::Receiver, metadata: Option<MetadataItem>) -> Address {
    let items = [Uitem::Data(receiver)].into_iter().chain(metadata.map(Uitem::Metadata));
    let address = unified::Address::try_from_items(Revision::R2, items.collect());
    address.unwrap().encode(&Regtest).parse().unwrap()
}
