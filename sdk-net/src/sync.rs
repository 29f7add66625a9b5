//! The loop of one sync: it polls the wallet, hands out its requests and jobs, and waits for them.

use std::sync::mpsc;
use std::time::Duration;
use std::{mem, panic, thread};

use tokio::task::JoinSet;
use zcash_omr::{Request, Save, Step, SyncOptions, Wallet};

use crate::endpoint::Response;
use crate::retry::Backoff;
use crate::updates::{Observer, Snapshot, Update};
use crate::workers::Workers;
use crate::{Cancel, Error, Result, Servers, Storage, Traffic};

/// What the wallet is told of a request that got no response.
const SERVICE_UNAVAILABLE: u16 = 503;

/// What wakes the loop.
pub(crate) enum Message {
    Tried { request: Request, backoff: Backoff, outcome: Result<Response> },
    JobEnded(thread::Result<()>),
    Cancelled,
}

/// How a sync reaches its wallet. It lets go whenever it waits, when it has written every save so far.
pub(crate) trait Access {
    fn with<T>(&mut self, work: impl FnOnce(&mut Wallet, &mut dyn Storage) -> T) -> T;
}

impl<S: Storage> Access for (&mut Wallet, &mut S) {
    fn with<T>(&mut self, work: impl FnOnce(&mut Wallet, &mut dyn Storage) -> T) -> T {
        work(self.0, self.1)
    }
}

pub(crate) struct Driver<'a> {
    servers: &'a Servers,
    cancel: &'a Cancel,
    observer: Option<&'a dyn Observer>,
    traffic: &'a mut Traffic,
    sender: mpsc::Sender<Message>,
    inbox: mpsc::Receiver<Message>,
    /// What runs on the network thread. Dropping it drops the requests.
    tasks: JoinSet<()>,
    /// Why the sync is ending, once it is.
    failure: Option<Error>,
    /// Whether the wallet has changed since the last snapshot.
    has_news: bool,
    /// Whether a preview has ended since then.
    has_previewed: bool,
    /// Whether the wallet is ahead of the storage, since its last save failed.
    is_unsaved: bool,
}

impl<'a> Driver<'a> {
    pub fn new(
        servers: &'a Servers,
        cancel: &'a Cancel,
        observer: Option<&'a dyn Observer>,
        traffic: &'a mut Traffic,
    ) -> Self {
        let (sender, inbox) = mpsc::channel();
        Self {
            servers,
            cancel,
            observer,
            traffic,
            sender,
            inbox,
            tasks: JoinSet::new(),
            failure: None,
            has_news: false,
            has_previewed: false,
            is_unsaved: false,
        }
    }

    pub fn run(mut self, mut access: impl Access, options: SyncOptions) -> Result<()> {
        self.cancel.check()?;
        let workers = Workers::start(self.servers.threads, &self.sender)?;
        let cancel = self.cancel.clone();
        self.spawn(async move {
            cancel.cancelled().await;
            Message::Cancelled
        });
        let mut is_done = access.with(|wallet, storage| -> Result<bool> {
            wallet.start_sync(self.servers.complete(options, wallet)?, &mut rand::rng())?;
            Ok(self.advance(wallet, storage, &workers))
        })?;
        while !is_done {
            let message = self.wait(&workers);
            is_done = access.with(|wallet, storage| {
                self.handle(wallet, message);
                self.advance(wallet, storage, &workers)
            });
        }
        self.failure.map_or(Ok(()), Err)
    }

    /// Does what the wallet asks until it has to wait, and says whether the sync is done.
    fn advance(
        &mut self,
        wallet: &mut Wallet,
        storage: &mut dyn Storage,
        workers: &Workers,
    ) -> bool {
        let is_done = loop {
            match wallet.poll() {
                Ok(Step::Send(request)) => {
                    self.send(request.delay, request, Backoff::new(self.servers.retries));
                }
                Ok(Step::Run(job)) => workers.queue(job),
                Ok(Step::Save(save)) => self.save(wallet, storage, &save),
                Ok(Step::Show) => self.has_news = true,
                Ok(Step::Previewed) => self.end_preview(wallet),
                Ok(Step::Wait) => break false,
                Ok(Step::Done) => break true,
                Err(error) => _ = self.failure.get_or_insert(error.into()),
            }
        };
        self.has_news |= is_done;
        // A snapshot costs more the more the wallet holds, so it is taken when every request is out.
        self.publish(wallet);
        is_done
    }

    fn spawn(&mut self, task: impl Future<Output = Message> + Send + 'static) {
        // The set keeps each task that has ended until it is asked for.
        while self.tasks.try_join_next().is_some() {}
        let inbox = self.sender.clone();
        let report = async move { _ = inbox.send(task.await) };
        self.tasks.spawn_on(report, &self.servers.network_thread.handle);
    }

    fn send(&mut self, pause: Duration, request: Request, backoff: Backoff) {
        let endpoint = self.servers.endpoint(request.server);
        self.spawn(async move {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let outcome = endpoint.exchange(&request).await;
            Message::Tried { request, backoff, outcome }
        });
    }

    fn save(&mut self, wallet: &mut Wallet, storage: &mut dyn Storage, save: &Save) {
        let written = storage.write(save);
        self.is_unsaved = written.is_err();
        if let Err(cause) = written {
            wallet.save_failed();
            // This matters more than whatever else has stopped the sync.
            self.failure = None;
            self.stop(wallet, Error::Save(cause));
        }
    }

    fn end_preview(&mut self, wallet: &mut Wallet) {
        self.has_previewed = true;
        if self.cancel.is_after_preview {
            self.stop(wallet, Error::Cancelled);
        }
    }

    /// Returns when the wallet may have more to do.
    fn wait(&self, workers: &Workers) -> Message {
        if self.failure.is_none() && self.cancel.is_cancelled() {
            return Message::Cancelled;
        }
        match self.inbox.try_recv() {
            Ok(message) => message,
            Err(_) if workers.run_one_here() => Message::JobEnded(Ok(())),
            Err(_) => self.inbox.recv().expect("the driver holds a sender"),
        }
    }

    fn handle(&mut self, wallet: &mut Wallet, message: Message) {
        match message {
            Message::Tried { request, backoff, outcome } => {
                self.receive(wallet, request, backoff, outcome);
            }
            Message::JobEnded(Ok(())) => {}
            Message::JobEnded(Err(payload)) => panic::resume_unwind(payload),
            Message::Cancelled => self.stop(wallet, Error::Cancelled),
        }
    }

    fn receive(
        &mut self,
        wallet: &mut Wallet,
        request: Request,
        mut backoff: Backoff,
        outcome: Result<Response>,
    ) {
        // The wallet fails only a request that it still needs, so no other is sent again.
        let (taken, asked) = match outcome {
            Ok(Response { status, body, retry_after }) => {
                self.traffic.count(&request, &body);
                (wallet.receive(request.id, status, &body).map_err(Error::Core), retry_after)
            }
            Err(error) => {
                let taken = wallet.receive(request.id, SERVICE_UNAVAILABLE, &[]);
                (taken.map_err(|_| error), Duration::ZERO)
            }
        };
        if let Err(error) = taken {
            match backoff.next_pause(asked) {
                Some(pause) => self.send(pause, request, backoff),
                None => self.stop(wallet, error),
            }
        }
    }

    /// Drops the requests. The wallet goes on to finish and save what it can without them.
    fn stop(&mut self, wallet: &mut Wallet, error: Error) {
        self.failure.get_or_insert(error);
        self.tasks.abort_all();
        wallet.cancel_sync();
    }

    fn publish(&mut self, wallet: &Wallet) {
        let Some(observer) = self.observer else { return };
        if let Some(progress) = wallet.progress() {
            observer.tell(Update::Progress(progress));
        }
        if self.is_unsaved {
            return;
        }
        match (mem::take(&mut self.has_previewed), mem::take(&mut self.has_news)) {
            (true, _) => observer.tell(Update::Previewed(Snapshot::of(wallet, *self.traffic))),
            (false, true) => observer.tell(Update::Changed(Snapshot::of(wallet, *self.traffic))),
            (false, false) => {}
        }
    }
}
