//! A driver of the polled wallet, which keeps a record of all that it was told to do.

use std::{collections::VecDeque, time::Duration};

use zcash_omr::{Balance, Operators, Request, Result, Server, Step, SyncOptions, Wallet};

use crate::{Client, Seen};

/// One thing that a wallet did, as far as a server or the wallet's storage could tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// It gave out a request.
    Send {
        /// How long the request was to wait. This driver does not.
        delay: Duration,
    },
    /// It ran a job.
    Run,
    /// It saved a piece of its state.
    Save {
        /// The stored bytes that stayed.
        keep: u64,
        /// The bytes that followed them.
        length: usize,
    },
    /// It waited, and its oldest request was answered.
    Exchange {
        /// The request and its response.
        seen: Seen,
        /// The size of `Wallet::save` meanwhile.
        whole_save: usize,
    },
}

/// The record of one sync.
#[derive(Debug)]
pub struct Trace {
    /// What the wallet did, in order.
    pub actions: Vec<Action>,
    /// Its balance at each `Step::Show`, and at the end.
    pub shown: Vec<Option<Balance>>,
    /// The same at each `Step::Previewed`.
    pub previewed: Vec<Option<Balance>>,
    /// What its storage held after each save. The first save must be whole.
    pub stored: Vec<Vec<u8>>,
    /// How the sync ended.
    pub outcome: Result<()>,
}

impl Trace {
    /// The actions up to the last response. No server can time the later ones.
    pub fn observable(&self) -> &[Action] {
        let is_exchange = |action: &Action| matches!(action, Action::Exchange { .. });
        &self.actions[..self.actions.iter().rposition(is_exchange).map_or(0, |last| last + 1)]
    }

    /// The requests.
    pub fn seen(&self) -> impl Iterator<Item = &Seen> {
        self.actions.iter().filter_map(|action| match action {
            Action::Exchange { seen, .. } => Some(seen),
            _ => None,
        })
    }

    /// How many requests there were for this route or gRPC call.
    pub fn count(&self, route: &str) -> usize {
        self.seen().filter(|seen| seen.route() == route).count()
    }
}

/// A wallet's servers.
#[derive(Clone, Copy)]
pub struct Servers<'a> {
    /// Its detector.
    pub detector: &'a Client,
    /// The second operator, for which another detector can stand.
    pub lightwalletd: Option<&'a Client>,
}

impl<'a> Servers<'a> {
    /// A detector alone.
    pub fn one(detector: &'a Client) -> Self {
        Self { detector, lightwalletd: None }
    }

    /// Two operators.
    pub fn two(detector: &'a Client, lightwalletd: &'a Client) -> Self {
        Self { detector, lightwalletd: Some(lightwalletd) }
    }

    /// Syncs `wallet`, which must succeed.
    #[track_caller]
    pub fn sync(self, wallet: &mut Wallet, options: SyncOptions) -> Trace {
        let trace = self.sync_with(wallet, options, |_, _| ());
        assert_eq!(trace.outcome, Ok(()));
        trace
    }

    /// Syncs `wallet`, letting `tamper` change each response first. Requests are answered in their order,
    /// whenever the wallet has nothing else to do, and none is sent twice.
    pub fn sync_with(
        self,
        wallet: &mut Wallet,
        mut options: SyncOptions,
        mut tamper: impl FnMut(&Request, &mut Vec<u8>),
    ) -> Trace {
        if self.lightwalletd.is_some() {
            options.operators = Operators::Two;
        }
        // This storage starts empty, whatever the wallet has saved elsewhere.
        wallet.save_failed();
        let outcome = wallet.start_sync(options, &mut rand::rng());
        let mut trace =
            Trace { actions: vec![], shown: vec![], previewed: vec![], stored: vec![], outcome };
        let mut waiting = VecDeque::new();
        loop {
            match wallet.poll() {
                Ok(Step::Send(request)) => {
                    trace.actions.push(Action::Send { delay: request.delay });
                    waiting.push_back(request);
                }
                Ok(Step::Run(job)) => {
                    trace.actions.push(Action::Run);
                    job.run();
                }
                Ok(Step::Save(save)) => {
                    // No server sees where it falls among the jobs between two requests.
                    let jobs = trace.actions.iter().rev().take_while(|a| matches!(a, Action::Run));
                    let place = trace.actions.len() - jobs.count();
                    let action = Action::Save { keep: save.keep, length: save.bytes.len() };
                    trace.actions.insert(place, action);
                    let before = trace.stored.last().map_or(&[][..], Vec::as_slice);
                    trace.stored.push([&before[..save.keep as usize], &save.bytes].concat());
                }
                Ok(Step::Show) => trace.shown.push(wallet.balance()),
                Ok(Step::Previewed) => trace.previewed.push(wallet.balance()),
                Ok(Step::Wait) => {
                    let request = waiting.pop_front().expect("the wallet waits for nothing");
                    let (status, mut body) = self.client(request.server).answer(&request);
                    let (seen, whole_save) = (Seen::new(&request, &body), wallet.save().len());
                    trace.actions.push(Action::Exchange { seen, whole_save });
                    tamper(&request, &mut body);
                    if let Err(error) = wallet.receive(request.id, status, &body) {
                        wallet.cancel_sync();
                        trace.outcome = Err(error);
                    }
                }
                Ok(Step::Done) => break,
                Err(error) => trace.outcome = Err(error),
            }
        }
        trace.shown.push(wallet.balance());
        trace
    }

    fn client(self, server: Server) -> &'a Client {
        match server {
            Server::Detector => self.detector,
            Server::Lightwalletd => self.lightwalletd.expect("the wallet has one operator"),
        }
    }
}
