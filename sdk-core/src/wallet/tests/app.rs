//! An app around the wallet: it keeps the saves, credits by events, and records what others could see.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{
    chain::Chain,
    keys,
    oracle::{Listing, listing},
    server::Server,
};
use crate::{Balance, EventKind, Progress, Request, Result, Save, Step, SyncOptions, Wallet};

/// What servers could see or time of one step.
#[derive(Debug, PartialEq, Eq)]
pub enum Trace {
    Request { server: crate::Server, route: String, sent: usize },
    Jobs(usize),
    Save { keep: u64, bytes: usize },
}

pub struct App {
    pub wallet: Wallet,
    pub storage: Vec<u8>,
    /// What the events say that the account was paid.
    pub credited: BTreeSet<Listing>,
    /// Every event, once, by its id.
    pub heard: BTreeMap<u64, EventKind>,
    /// Of the last sync, up to its last request.
    pub trace: Vec<Trace>,
    /// The last sync's saves.
    pub saves: Vec<Save>,
    /// The balance each time that the last sync showed one.
    pub shown: Vec<u64>,
    /// The balance when the last sync's preview ended, if it did.
    pub preview: Option<Balance>,
    /// Whether to cancel a sync at that moment.
    pub stops_after_preview: bool,
    /// The last sync's, at each step.
    pub progress: Vec<Progress>,
}

/// What a test can do to a sync.
pub enum Meddling {
    None,
    Cancel,
    /// The process dies.
    Kill,
}

pub fn write(storage: &mut Vec<u8>, Save { keep, bytes }: &Save) {
    assert!(*keep as usize <= storage.len());
    storage.truncate(*keep as usize);
    storage.extend(bytes);
}

impl App {
    pub fn new(birthday: u32) -> Self {
        Self::around(Wallet::new(keys(), birthday))
    }

    pub fn around(wallet: Wallet) -> Self {
        let (storage, credited, heard, trace, saves, shown) = Default::default();
        let (preview, stops_after_preview, progress) = Default::default();
        Self {
            wallet,
            storage,
            credited,
            heard,
            trace,
            saves,
            shown,
            preview,
            stops_after_preview,
            progress,
        }
    }

    pub fn reopen(&mut self) {
        self.wallet = Wallet::restore(self.wallet.keys().clone(), &self.storage).unwrap();
    }

    /// Syncs with two honest servers.
    #[track_caller]
    pub fn follow(&mut self, chain: &Chain, options: SyncOptions) {
        self.sync([&Server::of(chain); 2], options).unwrap();
    }

    /// The same, up to the end of the preview. Gives the balance then.
    #[track_caller]
    pub fn follow_preview(&mut self, chain: &Chain, options: SyncOptions) -> Balance {
        self.stops_after_preview = true;
        self.follow(chain, options);
        self.stops_after_preview = false;
        self.preview.expect("a preview ended")
    }

    /// Syncs with a detector and a light-wallet server.
    pub fn sync(&mut self, servers: [&Server; 2], options: SyncOptions) -> Result<()> {
        self.sync_with(servers, options, |_, _| Meddling::None)
    }

    /// `meddle` sees each request, and may change its response.
    pub fn sync_with(
        &mut self,
        [detector, lightwalletd]: [&Server; 2],
        options: SyncOptions,
        mut meddle: impl FnMut(&Request, &mut Vec<u8>) -> Meddling,
    ) -> Result<()> {
        (self.trace, self.saves, self.shown, self.preview, self.progress) = Default::default();
        self.wallet.start_sync(options, &mut rand::rng())?;
        let mut under_way = VecDeque::new();
        let outcome = loop {
            self.progress.extend(self.wallet.progress());
            match self.wallet.poll() {
                Ok(Step::Send(request)) => {
                    // The tip's hash differs between the chains that tests compare.
                    let route = request
                        .path
                        .split('&')
                        .filter(|part| !part.starts_with("tip_hash"))
                        .collect();
                    self.trace.push(Trace::Request {
                        server: request.server,
                        route,
                        sent: request.body.len(),
                    });
                    under_way.push_back(request);
                }
                Ok(Step::Run(job)) => {
                    job.run();
                    match self.trace.last_mut() {
                        Some(Trace::Jobs(count)) => *count += 1,
                        _ => self.trace.push(Trace::Jobs(1)),
                    }
                }
                Ok(Step::Save(save)) => {
                    write(&mut self.storage, &save);
                    // No server sees where it falls among the jobs between two requests.
                    let jobs = self.trace.pop_if(|step| matches!(step, Trace::Jobs(_)));
                    self.trace.push(Trace::Save { keep: save.keep, bytes: save.bytes.len() });
                    self.trace.extend(jobs);
                    self.saves.push(save);
                }
                Ok(Step::Previewed) => {
                    self.preview = Some(self.wallet.balance().unwrap_or_default());
                    if self.stops_after_preview {
                        self.wallet.cancel_sync();
                    }
                    self.listen();
                }
                Ok(Step::Show) => {
                    self.shown.push(self.wallet.balance().map_or(0, |balance| balance.total));
                    self.listen();
                }
                Ok(Step::Wait) => {
                    let request =
                        under_way.pop_front().expect("a wallet waits only for what it asked");
                    let server = if request.server == crate::Server::Detector {
                        detector
                    } else {
                        lightwalletd
                    };
                    let (status, mut body) = server.respond(&request);
                    match meddle(&request, &mut body) {
                        Meddling::None
                            if self.wallet.receive(request.id, status, &body).is_ok() => {}
                        Meddling::None | Meddling::Cancel => self.wallet.cancel_sync(),
                        Meddling::Kill => {
                            self.reopen();
                            return Ok(());
                        }
                    }
                }
                Ok(Step::Done) => break Ok(()),
                Err(error) => break Err(error),
            }
        };
        let last = self.trace.iter().rposition(|step| matches!(step, Trace::Request { .. }));
        self.trace.truncate(last.map_or(0, |last| last + 1));
        self.listen();
        outcome
    }

    /// Handles the new events, as a shop that credits each payment once would.
    fn listen(&mut self) {
        for event in self.wallet.events() {
            self.wallet.acknowledge(event.id);
            if let Some(earlier) = self.heard.insert(event.id, event.kind.clone()) {
                assert_eq!(earlier, event.kind, "event {} came again as another", event.id);
                continue;
            }
            match &event.kind {
                EventKind::Payment(payment) => {
                    assert!(
                        payment.has_details() && self.credited.insert(listing(payment)),
                        "{payment:?}"
                    );
                }
                EventKind::Note(payment) => assert!(!payment.has_details()),
                EventKind::Reorg { dropped, .. } => {
                    dropped.iter().for_each(|payment| _ = self.credited.remove(&listing(payment)));
                }
                _ => {}
            }
        }
        if let Some(save) = self.wallet.save_changes() {
            write(&mut self.storage, &save);
        }
    }

    /// The kinds of the events heard since the last call, in order.
    pub fn news(&mut self) -> Vec<String> {
        let describe = |kind| match kind {
            EventKind::Payment(payment) => format!("paid {}", payment.amount()),
            EventKind::Confirmed(payment) => format!("confirmed {}", payment.amount()),
            EventKind::Note(payment) => format!("note {}", payment.amount()),
            EventKind::Reorg { height, dropped } => {
                format!("reorg to {height} dropping {}", dropped.len())
            }
            EventKind::Overflow(gap) => format!("overflow {:?}", gap.pending_rows),
            EventKind::Damage(gap) => format!("damage {:?}", gap.pending_rows),
        };
        std::mem::take(&mut self.heard).into_values().map(describe).collect()
    }

    /// How many requests of the last sync were for this route.
    pub fn asked(&self, wanted: &str) -> usize {
        self.trace
            .iter()
            .filter(
                |step| matches!(step, Trace::Request { route, .. } if route.starts_with(wanted)),
            )
            .count()
    }
}
