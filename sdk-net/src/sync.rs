//! The loop of one sync: it polls the wallet, hands out its requests and jobs, and waits for them.

use std::sync::mpsc;
use std::time::Duration;
use std::{mem, panic, thread};

use tokio::task::JoinSet;
use zcash_omr::{Request, Save, Step, SyncOptions, Wallet};

use crate::endpoint::Response;
use crate::retry::Backoff;
use crate::updates::Publisher;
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

pub(crate) struct Inbox {
    pub sender: mpsc::Sender<Message>,
    receiver: mpsc::Receiver<Message>,
}

impl Inbox {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { sender, receiver }
    }
}

pub(crate) struct Driver<'a> {
    servers: &'a Servers,
    wallet: &'a mut Wallet,
    storage: &'a mut dyn Storage,
    cancel: &'a Cancel,
    inbox: Inbox,
    publisher: Option<Publisher>,
    /// What runs on the network thread. Dropping it drops the requests.
    tasks: JoinSet<()>,
    traffic: Traffic,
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
        wallet: &'a mut Wallet,
        storage: &'a mut dyn Storage,
        cancel: &'a Cancel,
        inbox: Inbox,
        publisher: Option<Publisher>,
    ) -> Self {
        Self {
            servers,
            wallet,
            storage,
            cancel,
            inbox,
            publisher,
            tasks: JoinSet::new(),
            traffic: Traffic::default(),
            failure: None,
            has_news: false,
            has_previewed: false,
            is_unsaved: false,
        }
    }

    pub fn run(mut self, options: SyncOptions) -> Result<Traffic> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let workers = Workers::start(self.servers.threads, &self.inbox.sender)?;
        self.wallet.start_sync(options, &mut rand::rng())?;
        let cancel = self.cancel.clone();
        self.spawn(async move {
            cancel.cancelled().await;
            Message::Cancelled
        });
        loop {
            match self.wallet.poll() {
                Ok(Step::Send(request)) => {
                    self.send(request.delay, request, Backoff::new(self.servers.retries));
                }
                Ok(Step::Run(job)) => workers.queue(job),
                Ok(Step::Save(save)) => self.save(&save),
                Ok(Step::Show) => self.has_news = true,
                Ok(Step::Previewed) => self.end_preview(),
                Ok(Step::Wait) => self.wait(&workers),
                Ok(Step::Done) => break,
                Err(error) => _ = self.failure.get_or_insert(error.into()),
            }
        }
        self.has_news = true;
        self.publish();
        self.failure.map_or(Ok(self.traffic), Err)
    }

    fn spawn(&mut self, task: impl Future<Output = Message> + Send + 'static) {
        // The set keeps each task that has ended until it is asked for.
        while self.tasks.try_join_next().is_some() {}
        let inbox = self.inbox.sender.clone();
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

    fn save(&mut self, save: &Save) {
        let written = self.storage.write(save);
        self.is_unsaved = written.is_err();
        if let Err(cause) = written {
            self.wallet.save_failed();
            // This matters more than whatever else has stopped the sync.
            self.failure = None;
            self.stop(Error::Save(cause));
        }
    }

    fn end_preview(&mut self) {
        self.has_previewed = true;
        if self.cancel.is_after_preview {
            self.stop(Error::Cancelled);
        }
    }

    /// Returns when the wallet may have more to do.
    fn wait(&mut self, workers: &Workers) {
        // A snapshot costs more the more the wallet holds, so it is taken when every request is out.
        self.publish();
        if self.failure.is_none() && self.cancel.is_cancelled() {
            return self.stop(Error::Cancelled);
        }
        let message = match self.inbox.receiver.try_recv() {
            Ok(message) => message,
            Err(_) if workers.run_one_here() => return,
            Err(_) => self.inbox.receiver.recv().expect("the inbox holds a sender"),
        };
        match message {
            Message::Tried { request, backoff, outcome } => self.receive(request, backoff, outcome),
            Message::JobEnded(Ok(())) => {}
            Message::JobEnded(Err(payload)) => panic::resume_unwind(payload),
            Message::Cancelled => self.stop(Error::Cancelled),
        }
    }

    fn receive(&mut self, request: Request, mut backoff: Backoff, outcome: Result<Response>) {
        // The wallet fails only a request that it still needs, so no other is sent again.
        let (taken, asked) = match outcome {
            Ok(Response { status, body, retry_after }) => {
                self.traffic.count(&request, &body);
                (self.wallet.receive(request.id, status, &body).map_err(Error::Core), retry_after)
            }
            Err(error) => {
                let taken = self.wallet.receive(request.id, SERVICE_UNAVAILABLE, &[]);
                (taken.map_err(|_| error), Duration::ZERO)
            }
        };
        if let Err(error) = taken {
            match backoff.next_pause(asked) {
                Some(pause) => self.send(pause, request, backoff),
                None => self.stop(error),
            }
        }
    }

    /// Drops the requests. The wallet goes on to finish and save what it can without them.
    fn stop(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.tasks.abort_all();
        self.wallet.cancel_sync();
    }

    fn publish(&mut self) {
        let Some(publisher) = &self.publisher else { return };
        if let Some(progress) = self.wallet.progress() {
            publisher.progress(progress);
        }
        if self.is_unsaved {
            return;
        }
        match (mem::take(&mut self.has_previewed), mem::take(&mut self.has_news)) {
            (true, _) => publisher.previewed(self.wallet, self.traffic),
            (false, true) => publisher.changed(self.wallet, self.traffic),
            (false, false) => {}
        }
    }
}
