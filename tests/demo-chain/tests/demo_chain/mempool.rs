//! What enters the mempool, and how it leaves.

use std::{thread, time::Duration};

use demo_chain::draft::{Account, Draft};
use demo_chain::{DemoChain, Orphans, REGTEST, Refusal, RpcError, baseline, faucet, unproved};
use orchard::{Note, bundle::BundleVersion, circuit::ProvingKey, tree::MerklePath};
use pczt::Pczt;
use pczt::roles::{
    io_finalizer::IoFinalizer, prover::Prover, signer::Signer, tx_extractor::TransactionExtractor,
};
use serde_json::{Value, json};
use zcash_keys::keys::UnifiedSpendingKey;
use zcash_primitives::transaction::Transaction;
use zcash_protocol::consensus::BranchId;

use crate::{TRANSPARENT, served};

const SEED: [u8; 32] = [1; 32];
const EXPIRY: u32 = 20;

/// A note of 100,000 zatoshis on a chain.
struct Funded {
    account: Account,
    note: Note,
    path: MerklePath,
}

impl Funded {
    fn on(chain: &DemoChain) -> Self {
        let account = Account::new(&SEED);
        let (note, path) = account.fund(chain, 100_000);
        Self { account, note, path }
    }

    /// Spends the note on a fee and change. Each call gives another transaction.
    fn pczt(&self, fee: u64) -> Vec<u8> {
        let mut draft = Draft::new(&self.account, self.note, &[], fee);
        (draft.path, draft.expiry_height) = (self.path.clone(), EXPIRY);
        draft.to_pczt().unwrap()
    }

    fn spend(&self) -> Transaction {
        unproved::transaction(&self.pczt(10_000))
    }
}

fn bytes(transaction: &Transaction) -> Vec<u8> {
    let mut bytes = Vec::new();
    transaction.write(&mut bytes).unwrap();
    bytes
}

fn prove_and_sign(pczt: &[u8]) -> Transaction {
    let mut rng = rand::rng();
    let pczt = IoFinalizer::new(Pczt::parse(pczt).unwrap()).finalize_io(&mut rng).unwrap();
    let key = ProvingKey::build(BundleVersion::ironwood_v3().circuit_version());
    let pczt = Prover::new(pczt).create_ironwood_proof(&mut rng, &key).unwrap().finish();
    let mut actions = pczt.ironwood().actions().iter();
    let real = actions.position(|action| action.spend().spend_auth_sig().is_none()).unwrap();
    let keys = UnifiedSpendingKey::from_seed(&REGTEST, &SEED, zip32::AccountId::ZERO).unwrap();
    let mut signer = Signer::new(pczt).unwrap();
    signer.sign_ironwood(&mut rng, real, &keys.orchard().into()).unwrap();
    TransactionExtractor::new(signer.finish()).extract(&mut rng).unwrap()
}

#[test]
fn only_a_valid_transaction_enters() {
    let (chain, node, _server) = served();
    chain.mine_synthetic(5);
    let funded = Funded::on(&chain);
    // The anchor is no longer the tip's.
    chain.mine_synthetic(6);
    let submit_unproved = |pczt: Vec<u8>| chain.submit(unproved::transaction(&pczt));

    let made_up = unproved::payment_pczt(&[(TRANSPARENT, 7_000, "")], 2, 15_000);
    assert_eq!(submit_unproved(made_up), Err(Refusal::UnknownAnchor));
    assert_eq!(submit_unproved(funded.pczt(1_999)), Err(Refusal::Fee));
    assert_eq!(submit_unproved(funded.pczt(2_000)), Err(Refusal::Unauthorized));

    let valid = prove_and_sign(&funded.pczt(10_000));
    // From the end: the binding signature, two spend signatures, and the proof.
    for from_end in [20, 64 + 20, 3 * 64 + 20] {
        let mut altered = bytes(&valid);
        *altered.iter_mut().nth_back(from_end - 1).unwrap() ^= 1;
        let altered = Transaction::read(&altered[..], BranchId::Nu7).unwrap();
        assert_eq!(chain.submit(altered), Err(Refusal::Unauthorized));
    }
    node.broadcast(&valid).unwrap();
    assert_eq!(baseline::balance(&chain, &SEED), 100_000);
    chain.mine_mempool();
    assert_eq!(baseline::balance(&chain, &SEED), 90_000);
}

#[test]
fn a_repeat_is_told_apart_from_a_double_spend_before_and_after_mining() {
    let (chain, node, _server) = served();
    node.call::<()>("demo_checkProofs", json!([false])).unwrap();
    let funded = Funded::on(&chain);
    let (first, rival) = (funded.spend(), funded.spend());
    let refuses = |transaction, code, words: &str| {
        let error: RpcError = node.broadcast(transaction).unwrap_err().downcast().unwrap();
        assert!(error.code == code && error.message.ends_with(words), "{error}");
    };
    let id = first.txid().to_string();
    let fetched = || node.call::<String>("getrawtransaction", json!([id]));
    assert_eq!(fetched().unwrap_err().downcast::<RpcError>().unwrap().code, -5);

    node.broadcast(&first).unwrap();
    assert_eq!(node.call::<Value>("getrawmempool", json!([])).unwrap(), json!([id]));
    assert_eq!(fetched().unwrap(), hex::encode(bytes(&first)));
    refuses(&first, -1, "already exists in mempool");
    refuses(&rival, -25, "has already spent some of its inputs");

    chain.mine_mempool();
    assert_eq!((chain.mempool(), fetched().unwrap()), (vec![], hex::encode(bytes(&first))));
    refuses(&first, -1, "was committed to the best chain");
    refuses(&rival, -25, "duplicate nullifier");
}

#[test]
fn a_transaction_can_be_dropped_and_sent_again_until_it_expires() {
    let (chain, node, _server) = served();
    chain.set_checks_proofs(false);
    let spend = Funded::on(&chain).spend();
    let id = json!([spend.txid().to_string()]);
    chain.submit(spend.clone()).unwrap();
    assert_eq!(node.call::<u32>("demo_expiryHeight", id.clone()).unwrap(), EXPIRY);
    let dropped = [(); 2].map(|()| node.call::<bool>("demo_dropTransaction", id.clone()).unwrap());
    assert_eq!(dropped, [true, false]);

    chain.submit(spend.clone()).unwrap();
    node.call::<u32>("demo_mineEmpty", json!([EXPIRY - 2])).unwrap();
    assert_eq!((chain.height() + 1, chain.mempool()), (EXPIRY, vec![spend.txid()]));
    chain.mine_empty(1);
    assert_eq!((chain.mempool(), chain.submit(spend)), (vec![], Err(Refusal::Expired)));
}

#[test]
fn a_reorg_returns_transactions_that_keep_their_anchors_or_drops_them() {
    let (chain, node, _server) = served();
    chain.set_checks_proofs(false);
    let spend = Funded::on(&chain).spend();
    let gift = node.block(1).unwrap().vtx()[1].txid();
    chain.submit(spend.clone()).unwrap();
    assert_eq!(chain.mine_mempool(), 2);

    assert_eq!(node.call::<u32>("demo_reorg", json!([1, "mempool"])).unwrap(), 3);
    assert_eq!((chain.mempool(), baseline::balance(&chain, &SEED)), (vec![spend.txid()], 100_000));
    chain.mine_mempool();
    assert_eq!(node.call::<u32>("demo_reorg", json!([1, "drop"])).unwrap(), 5);
    assert_eq!((chain.mempool(), baseline::balance(&chain, &SEED)), (vec![], 100_000));

    // The block that the spend is anchored in goes too.
    chain.submit(spend).unwrap();
    assert_eq!(chain.reorg(chain.mine_mempool(), Orphans::ToMempool), 7);
    assert_eq!(chain.mempool(), [gift]);
    assert!(node.call::<u32>("demo_reorg", json!([8, "drop"])).is_err());
}

#[test]
fn mining_is_at_once_or_after_a_delay_unless_it_is_held() {
    let (chain, node, _server) = served();
    let pay = || chain.pay(&faucet::Payment::new(TRANSPARENT, 1)).unwrap().height;
    assert_eq!([pay(), pay()], [None, None]);
    assert_eq!(node.call::<u32>("demo_resumeMining", json!([])).unwrap(), 1);
    assert_eq!((node.block(1).unwrap().vtx().len(), pay()), (3, Some(2)));

    node.call::<u32>("demo_holdMining", json!([])).unwrap();
    assert_eq!((pay(), chain.resume_mining()), (None, 3));
    chain.set_mining_delay(Duration::from_secs(1));
    assert_eq!(pay(), None);
    while !chain.mempool().is_empty() {
        thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(chain.height(), 4);
}
