//! Random payments, spends, reorgs, restarts and lies. The wallet always ends equal to plain trial
//! decryption, or reports that its servers disagree. On the way it never shows more than the account has.
//!
//! `MODEL_SEEDS=A..B` runs other seeds.

use rand::{RngExt, seq::IndexedRandom};

use super::{
    app::{App, Meddling},
    chain::{Chain, Miner, Tx},
    faults::FORGERIES,
    keys,
    server::Server,
    two,
};
use crate::{ErrorCode, Keys, Pool, SyncOptions, Wallet, sweep, wallet::model::Cursor};

/// How often each kind of ending came, so that the test cannot pass by never reaching one.
#[derive(Debug, Default)]
struct Tally {
    finals: usize,
    disagreements: usize,
    interruptions: usize,
    reorgs: usize,
    previews: usize,
    recoveries: usize,
}

struct World {
    miner: Miner,
    app: App,
    /// Transactions that a reorg took out, which may be mined again.
    orphans: Vec<Tx>,
    /// Every chain that honest servers have had.
    history: Vec<Chain>,
    /// Whether a preview that is still ahead of the scan may have come from a lying detector.
    is_misled: bool,
}

impl World {
    fn mine(&mut self) {
        let (miner, mut txs) = (&mut self.miner, Vec::new());
        let (mut unspent, is_clue_only) =
            (miner.chain.unspent(), self.app.wallet.keys().is_clue_only());
        for _ in 0..miner.rng.random_range(0..4) {
            let (pool, value) =
                (*Pool::ALL.choose(&mut miner.rng).unwrap(), miner.rng.random_range(0..1000));
            let outputs = match miner.rng.random_range(0..8) {
                0 if !is_clue_only => vec![miner.payment(pool, value), miner.stranger(pool)],
                0 | 1 => (0..miner.rng.random_range(1..5))
                    .map(|more| {
                        miner.clued(if is_clue_only { Pool::Ironwood } else { pool }, value + more)
                    })
                    .collect(),
                2 | 4 if !unspent.is_empty() => {
                    let note = unspent.swap_remove(miner.rng.random_range(0..unspent.len()));
                    let spend =
                        if miner.rng.random_ratio(2, 3) { Miner::send } else { Miner::spend };
                    txs.push(spend(miner, &note, note.value / 2));
                    continue;
                }
                3 if !self.orphans.is_empty() => {
                    txs.extend(self.orphans.pop());
                    continue;
                }
                _ => (0..miner.rng.random_range(1..20)).map(|_| miner.stranger(pool)).collect(),
            };
            txs.push(miner.tx(outputs));
        }
        miner.mine(txs);
    }

    fn reorganise(&mut self) {
        let (old, depth) = (self.miner.chain.clone(), self.miner.rng.random_range(1..6));
        let fork = old.height().saturating_sub(depth).max(1);
        let nullifiers: Vec<_> = old.notes().into_iter().map(|note| note.nullifier).collect();
        let spends = |tx: &Tx| {
            !tx.sapling_nullifiers.is_empty()
                || tx.outputs.iter().any(|out| nullifiers.contains(&out.nullifier))
        };
        let txs = old.0[fork as usize + 1..].iter().flat_map(|entry| entry.txs.clone());
        self.orphans.extend(txs.filter(|tx| !spends(tx)));
        self.miner.chain = old.up_to(fork);
        for _ in fork..=old.height() {
            self.mine();
        }
    }

    fn options(&mut self) -> SyncOptions {
        let rng = &mut self.miner.rng;
        let options = SyncOptions {
            download_threshold: *[0, 0, 20, 1600, 1600].choose(rng).unwrap(),
            batch: rng.random_range(1..4),
            scan: *[0, 10, u64::MAX, u64::MAX, u64::MAX].choose(rng).unwrap(),
            recover: rng.random_ratio(1, 4),
            ..two()
        };
        options.with_page_sizes(
            rng.random_range(1..50),
            rng.random_range(30..100),
            rng.random_range(60..300),
        )
    }

    /// A server with one of the last blocks altered.
    fn liar(&mut self) -> Server {
        let chain = self.miner.chain.clone();
        let forge = *FORGERIES.choose(&mut self.miner.rng).unwrap();
        let heights: Vec<_> = (1..=chain.height())
            .rev()
            .filter(|&at| !chain.0[at as usize].txs.is_empty())
            .take(4)
            .collect();
        match heights.choose(&mut self.miner.rng) {
            Some(&height) => Server::of(&chain.forged(height, |txs| forge(&mut self.miner, txs))),
            None => Server::of(&chain),
        }
    }

    fn sync(&mut self, tally: &mut Tally) {
        let (options, honest, liar) = (self.options(), Server::of(&self.miner.chain), self.liar());
        self.history.push(honest.chain.clone());
        let (rng, mut servers) = (&mut self.miner.rng, [&honest; 2]);
        let is_clue_only = self.app.wallet.keys().is_clue_only();
        // The detector of an account that does not scan can leave things out.
        let is_lying = !is_clue_only && options.scan > 0 && rng.random_ratio(1, 3);
        self.is_misled |= is_lying;
        tally.recoveries += usize::from(options.recover && !self.app.wallet.gaps().is_empty());
        if is_lying {
            servers[rng.random_range(0..2)] = &liar;
        }
        let (mut countdown, kills) = (rng.random_range(0..110), rng.random());
        let outcome = self.app.sync_with(servers, options, |_, _| {
            countdown -= 1;
            match countdown {
                -1 if kills => Meddling::Kill,
                -1 => Meddling::Cancel,
                _ => Meddling::None,
            }
        });
        tally.previews += usize::from(self.app.preview.is_some());
        let is_final = self.app.wallet.balance().unwrap().is_final;
        match outcome {
            Err(error) => {
                assert!(is_lying && error.code() == ErrorCode::ServersDisagree, "{error}");
                tally.disagreements += 1;
            }
            Ok(()) if countdown < 0 => tally.interruptions += 1,
            Ok(()) if is_clue_only && !is_final => assert_ne!(self.app.wallet.gaps(), []),
            Ok(()) if is_clue_only || options.scan == u64::MAX => {
                honest.chain.assert_held_by(&self.app.wallet);
                tally.finals += 1;
            }
            Ok(()) => {}
        }
        self.assert_nothing_false();
    }

    /// The honest chain up to a block that the wallet has covered.
    fn chain_to(&self, cursor: &Cursor) -> Chain {
        let height = u32::from(cursor.height);
        let has_it = |chain: &&Chain| {
            let entry = chain.0.get(height as usize);
            entry.is_some_and(|entry| cursor.hash.is_none_or(|hash| hash == entry.mark.hash))
        };
        self.history.iter().rfind(has_it).expect("it is on an honest chain").up_to(height)
    }

    /// However a sync ended, the wallet shows an honest chain exactly, up to its last scanned block. If a
    /// preview is ahead of that, it shows no more than the account has.
    fn assert_nothing_false(&mut self) {
        let wallet = &self.app.wallet;
        let coverage = wallet.state().ledger.coverage.clone();
        if coverage.top() == coverage.scanned.height && !wallet.state().ledger.may_lack_notes() {
            self.is_misled = false;
            return self.chain_to(&coverage.scanned).assert_shown_by(wallet);
        }
        let is_mid_preview =
            coverage.previewed.as_ref().is_some_and(|run| run.shown_through < run.cursor.height);
        if !self.is_misled && !is_mid_preview && coverage.cursor().height == coverage.top() {
            let chain = self.chain_to(coverage.cursor());
            chain.assert_can_spend(&wallet.spendable_notes());
            assert!(wallet.balance().unwrap().total <= chain.total());
        }
    }
}

fn run(seed: u64, keys: Keys, tally: &mut Tally) {
    let mut world = World {
        miner: Miner::new(seed),
        app: App::around(Wallet::new(keys, 1)),
        orphans: Vec::new(),
        history: Vec::new(),
        is_misled: false,
    };
    world.mine();
    for _ in 0..12 {
        for _ in 0..world.miner.rng.random_range(0..7) {
            world.mine();
        }
        if world.miner.rng.random_ratio(1, 3) {
            world.reorganise();
            tally.reorgs += 1;
        }
        world.sync(tally);
        if world.miner.rng.random() {
            world.app.reopen();
        }
    }
    let World { miner, mut app, .. } = world;
    app.follow(&miner.chain, two());
    for _ in app.wallet.gaps() {
        app.follow(&miner.chain, SyncOptions { recover: true, ..two() });
    }
    miner.chain.assert_held_by(&app.wallet);
    assert_eq!((Vec::from_iter(app.credited), app.wallet.gaps()), (miner.chain.payments(), vec![]));
}

/// Runs the seeds below `count`, or those of `MODEL_SEEDS`.
fn run_seeds(keys: &Keys, count: u64) -> Tally {
    let seeds: Vec<u64> = match std::env::var("MODEL_SEEDS") {
        Ok(range) => {
            let (first, end) = range.split_once("..").unwrap();
            (first.parse().unwrap()..end.parse().unwrap()).collect()
        }
        Err(_) => sweep::cases(0..count, 1).collect(),
    };
    let mut tally = Tally::default();
    for seed in seeds {
        println!("seed {seed}");
        run(seed, keys.clone(), &mut tally);
    }
    println!("{tally:?}");
    tally
}

#[test]
fn the_wallet_equals_plain_trial_decryption_or_reports_a_disagreement() {
    let Tally { finals, disagreements, interruptions, reorgs, previews, .. } =
        run_seeds(&keys(), 8);
    if sweep::is_whole() {
        assert!(
            [finals, disagreements, interruptions, reorgs, previews]
                .iter()
                .all(|&count| count >= 5)
        );
    }
}

#[test]
fn a_clue_only_account_equals_plain_trial_decryption_or_reports_a_gap() {
    let Tally { finals, interruptions, reorgs, previews, recoveries, .. } =
        run_seeds(&keys().clue_only().unwrap(), 5);
    if sweep::is_whole() {
        assert!(
            [finals, interruptions, reorgs, previews, recoveries].iter().all(|&count| count >= 2)
        );
    }
}
