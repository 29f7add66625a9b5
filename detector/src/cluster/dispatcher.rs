//! The detector's side: offers the jobs that are due, and collects their results.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError},
    time::{Duration, Instant},
};

use super::{
    Job,
    nats::{Nats, Session},
};
use crate::{
    error::{Error, Result},
    files,
    subscriptions::{
        Subscriptions,
        due::{self, Due, Sealed},
        worker::TURN,
    },
    text,
};

/// The jobs of one subscription that are offered at a time. Each batch's clues take 19 MB in NATS.
const AHEAD: usize = 32;
/// A job with no result is offered again after this long, in case NATS or a worker dropped it.
const REPEAT: Duration = Duration::from_secs(30);
const MIN_PAUSE: Duration = Duration::from_millis(250);
const ERROR_PAUSE: Duration = Duration::from_secs(2);

pub(crate) struct Dispatcher {
    nats: Nats,
    /// Starts the name of each of our objects, so that detectors can share NATS and workers.
    prefix: String,
}

impl Dispatcher {
    pub(crate) fn open(url: &str, data_dir: &Path) -> Result<Self> {
        let (nats, path) = (Nats::connect(url)?, data_dir.join("nats-name"));
        let is_sound = |name: &String| name.len() == 32 && hex::decode(name).is_ok();
        let name = match text::read(&path).ok().map(|name| name.to_string()).filter(is_sound) {
            Some(name) => name,
            None => {
                let name = hex::encode(rand::random::<[u8; 16]>());
                files::replace(&path, name.as_bytes()).map(|()| name)?
            }
        };
        Ok(Self { nats, prefix: name + "/" })
    }

    /// Works until the sender of `stop` is dropped.
    pub(crate) fn run(self, subscriptions: &Subscriptions, poll: Duration, stop: &Receiver<()>) {
        let (Self { nats, prefix }, mut offered) = (self, HashMap::new());
        let wanted = || stop.try_recv() == Err(TryRecvError::Empty);
        let (mut pause, mut is_clear) = (Duration::ZERO, false);
        while stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let outcome = subscriptions.due().and_then(|due| {
                if !(due.is_empty() && is_clear) {
                    is_clear = false;
                    let nats = nats.open()?;
                    let stored = nats.list(&prefix)?;
                    let offered = &mut offered;
                    Round { nats, subscriptions, prefix: &prefix, stored, offered }
                        .run(&due, wanted)?;
                    is_clear = due.is_empty();
                }
                Ok(())
            });
            let has_failed = outcome.is_err_and(|error| due::report(&error));
            pause = poll.max(if has_failed { ERROR_PAUSE } else { MIN_PAUSE });
        }
    }
}

/// One look at all that is due.
struct Round<'a> {
    nats: Session<'a>,
    subscriptions: &'a Subscriptions,
    prefix: &'a str,
    stored: HashSet<String>,
    /// When each job was last offered.
    offered: &'a mut HashMap<String, Instant>,
}

impl Round<'_> {
    fn run(mut self, due: &[Due], wanted: impl Fn() -> bool) -> Result<()> {
        self.offered.retain(|_, time| time.elapsed() < REPEAT);
        // Subscriptions take turns in the queue, as they do in one process.
        let turns = (0..AHEAD).step_by(TURN).flat_map(|first| {
            due.iter().flat_map(move |due| {
                due.batches.iter().skip(first).take(TURN).map(move |batch| (due, batch))
            })
        });
        let jobs = turns.map(|(due, batch)| (due, batch, self.job(due, batch)));
        let (done, open): (Vec<_>, Vec<_>) =
            jobs.partition(|(_, _, job)| self.stored.contains(&job.vector));
        for (due, batch, job) in &done {
            self.collect(due, batch, job)?;
        }
        // Before anything is added, so that a full store empties. A worker drops a job whose objects are
        // gone, as after a reorg or an unsubscription.
        let needed: HashSet<_> =
            open.iter().flat_map(|(_, _, job)| [&job.key, &job.clues]).collect();
        let mut unneeded = self.stored.iter().filter(|name| !needed.contains(name));
        unneeded.try_for_each(|name| self.nats.delete(name))?;

        // A job whose files cannot be read holds up no other.
        let mut outcome = Ok(());
        for (due, batch, job) in open.iter().take_while(|_| wanted()) {
            match self.offer(due, batch, job) {
                Err(error @ Error::Nats(_)) => return Err(error),
                offered => outcome = outcome.and(offered),
            }
        }
        outcome
    }

    fn job(&self, due: &Due, (number, seal): &Sealed) -> Job {
        let subscription = format!("{}{}", self.prefix, due.folder.name());
        let batch = format!("{}-{number}-{}", due.name, hex::encode(&seal[..16]));
        Job {
            parameters: due.name.clone(),
            key: format!("{subscription}/{}-key", due.name),
            clues: format!("{}{batch}", self.prefix),
            vector: format!("{subscription}/{batch}"),
        }
    }

    fn offer(&mut self, due: &Due, batch: &Sealed, job: &Job) -> Result<()> {
        if !self.stored.contains(&job.key) {
            let chunks = (0..due.parameters.chunks()).map(|chunk| due.folder.chunk(chunk));
            self.nats.put(&job.key, &chunks.collect::<Result<Vec<_>>>()?.concat())?;
            self.stored.insert(job.key.clone());
        }
        if !self.stored.contains(&job.clues) {
            self.nats.put(&job.clues, &self.subscriptions.clues(due, batch)?)?;
            self.stored.insert(job.clues.clone());
        }
        if !self.offered.contains_key(&job.vector) {
            self.nats.offer(job)?;
            self.offered.insert(job.vector.clone(), Instant::now());
        }
        Ok(())
    }

    /// Takes a result. One that cannot be read is deleted all the same, and so computed again.
    fn collect(&mut self, due: &Due, batch: &Sealed, job: &Job) -> Result<()> {
        match self.nats.get(&job.vector) {
            Ok(vector) if vector.len() == due.parameters.match_vector_bytes() => {
                self.subscriptions.finish(due, batch, vector)?;
            }
            Ok(_) => tracing::error!(batch = batch.0, "a worker's result has the wrong size"),
            Err(error) => tracing::error!(batch = batch.0, %error, "cannot read a worker's result"),
        }
        // Fails if NATS is down, and then the result stays for the next round.
        self.nats.withdraw(job)
    }
}
