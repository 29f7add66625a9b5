//! The work queue and the object store, behind blocking calls that all end.

use std::{collections::HashSet, fmt::Display, sync::Arc, time::Duration};

use async_nats::{
    ConnectOptions, Event, ServerAddr,
    jetstream::{
        self, AckKind, Context, ErrorCode, Message,
        consumer::{PullConsumer, pull},
        object_store::{self, InfoErrorKind, ObjectStore},
        stream::{self, DiscardPolicy, RetentionPolicy, Stream},
    },
};
use futures_util::TryStreamExt;
use percent_encoding::percent_decode_str;
use tokio::{io::AsyncReadExt, runtime::Runtime, task::JoinHandle};

use super::Job;
use crate::error::{Error, Result};

/// The names have a version, so that releases with different jobs can share a server.
const QUEUE: &str = "omr-v1-jobs";
const BUCKET: &str = "omr-v1-objects";
const CONSUMER: &str = "workers";
/// A job goes to another worker after this long with no word from its own.
const ACK_WAIT: Duration = Duration::from_secs(15);
const HEARTBEAT: Duration = Duration::from_secs(2);
/// What a process that died left behind goes after this long. What is still needed is put again.
const MAX_AGE: Duration = Duration::from_secs(24 * 3600);
/// The wait for one reply.
const TIMEOUT: Duration = Duration::from_secs(10);
/// Over a key's 35 MB.
const MAX_OBJECT_BYTES: usize = 64 << 20;

fn failed(cause: impl Display) -> Error {
    Error::Nats(cause.to_string())
}

fn subject(job: &Job) -> String {
    format!("{QUEUE}.{}", job.vector)
}

/// A connection that comes up, and comes back, by itself.
pub(super) struct Nats {
    context: Context,
    runtime: Runtime,
}

impl Nats {
    /// The URLs can hold a password, so no message repeats them, and the client gets them without it.
    pub(super) fn connect(urls: &str) -> Result<Self> {
        let parse =
            |url: &str| url.trim().parse().ok().filter(|url: &ServerAddr| !url.host().is_empty());
        let servers: Vec<_> =
            urls.split(',').map(parse).collect::<Option<_>>().ok_or_else(|| {
                Error::Config(
                    "a NATS URL looks like nats://HOST:4222 or tls://USER:PASSWORD@HOST".into(),
                )
            })?;
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let options = match (servers[0].username().map(decode), servers[0].password().map(decode)) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
            (Some(token), None) => ConnectOptions::with_token(token),
            _ => ConnectOptions::new(),
        };
        let bare = |server: ServerAddr| {
            let mut url = server.into_inner();
            let _ = (url.set_password(None), url.set_username(""));
            ServerAddr::from_url(url).map_err(failed)
        };
        let servers: Vec<_> = servers.into_iter().map(bare).collect::<Result<_>>()?;
        let options =
            options.retry_on_initial_connect().event_callback(async |event| match event {
                Event::Connected => tracing::info!("connected to NATS"),
                event => tracing::warn!(%event, "NATS"),
            });
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().map_err(failed)?;
        let context =
            runtime.block_on(async { options.connect(servers).await.map(jetstream::new) });
        Ok(Self { context: context.map_err(failed)?, runtime })
    }

    fn wait<T, E: Display>(
        &self,
        call: impl IntoFuture<Output = std::result::Result<T, E>>,
    ) -> Result<T> {
        let reply = self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, call).await });
        reply.map_err(|_| failed("no answer"))?.map_err(failed)
    }

    /// Finds the queue and the store, or creates them. An operator may have changed their replicas.
    pub(super) fn open(&self) -> Result<Session<'_>> {
        let queue = self.context.get_or_create_stream(stream::Config {
            name: QUEUE.into(),
            subjects: vec![format!("{QUEUE}.>")],
            retention: RetentionPolicy::WorkQueue,
            // Each job has a subject of its own, so one that is offered again is not queued twice.
            max_messages_per_subject: 1,
            discard: DiscardPolicy::New,
            discard_new_per_subject: true,
            max_age: MAX_AGE,
            ..Default::default()
        });
        let queue = self.wait(queue).map_err(|error| match error {
            Error::Nats(cause) => failed(format!("{cause} (is it running, with JetStream on?)")),
            error => error,
        })?;
        let workers = pull::Config {
            durable_name: Some(CONSUMER.into()),
            ack_wait: ACK_WAIT,
            ..Default::default()
        };
        let workers = self.wait(queue.get_or_create_consumer(CONSUMER, workers))?;
        let bucket =
            object_store::Config { bucket: BUCKET.into(), max_age: MAX_AGE, ..Default::default() };
        let objects = (self.wait(self.context.get_object_store(BUCKET)))
            .or_else(|_| self.wait(self.context.create_object_store(bucket)))?;
        Ok(Session { nats: self, queue, workers, objects })
    }
}

/// The queue and the store. After an error, open them again.
pub(super) struct Session<'a> {
    nats: &'a Nats,
    queue: Stream,
    workers: PullConsumer,
    objects: ObjectStore,
}

impl Session<'_> {
    /// The objects whose names start with `prefix`.
    pub(super) fn list(&self, prefix: &str) -> Result<HashSet<String>> {
        let (mut list, mut names) = (self.nats.wait(self.objects.list())?, HashSet::new());
        while let Some(object) = self.nats.wait(list.try_next())? {
            names.extend(Some(object.name).filter(|name| name.starts_with(prefix)));
        }
        Ok(names)
    }

    pub(super) fn has(&self, name: &str) -> Result<bool> {
        self.nats.wait(async {
            match self.objects.info(name).await {
                Err(error) if error.kind() == InfoErrorKind::NotFound => Ok(false),
                info => info.map(|info| !info.deleted),
            }
        })
    }

    /// An object, checked against its hash.
    pub(super) fn get(&self, name: &str) -> Result<Vec<u8>> {
        let mut object = self.nats.wait(self.objects.get(name))?;
        let mut bytes = Vec::with_capacity(object.info.size.min(MAX_OBJECT_BYTES) + 1);
        while self.nats.wait(object.read_buf(&mut bytes))? > 0 {
            if bytes.len() > MAX_OBJECT_BYTES {
                return Err(failed("an object is too large"));
            }
        }
        Ok(bytes)
    }

    pub(super) fn put(&self, name: &str, mut bytes: &[u8]) -> Result<()> {
        // The client limits the wait for each of an object's chunks.
        self.nats.runtime.block_on(self.objects.put(name, &mut bytes)).map(drop).map_err(failed)
    }

    pub(super) fn delete(&self, name: &str) -> Result<()> {
        self.nats.wait(self.objects.delete(name))
    }

    /// Queues a job, unless it is queued or under way already.
    pub(super) fn offer(&self, job: &Job) -> Result<()> {
        let payload = serde_json::to_vec(job).expect("plain data");
        let stored = self.nats.wait(self.nats.context.publish(subject(job), payload.into()))?;
        self.nats.wait(async {
            let Err(error) = stored.await else { return Ok(()) };
            let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref());
            let is_queued = cause.is_some_and(|cause: &jetstream::Error| {
                cause.error_code() == ErrorCode::STREAM_STORE_FAILED
                    && cause.to_string().contains("per subject")
            });
            if is_queued { Ok(()) } else { Err(error) }
        })
    }

    /// Takes a job out of the queue, if it is there.
    pub(super) fn withdraw(&self, job: &Job) -> Result<()> {
        self.nats.wait(self.queue.purge().filter(subject(job))).map(drop)
    }

    /// The next job, if one comes within a few seconds.
    pub(super) fn take(&self) -> Result<Option<Claim<'_>>> {
        let request = self.workers.batch().max_messages(1).expires(HEARTBEAT).messages();
        let Some(message) = self.nats.wait(self.nats.wait(request)?.try_next())? else {
            return Ok(None);
        };
        let message = Arc::new(message);
        let held = message.clone();
        let heartbeat = self.nats.runtime.spawn(async move {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                let _ = held.ack_with(AckKind::Progress).await;
            }
        });
        Ok(Some(Claim { nats: self.nats, message, heartbeat }))
    }
}

/// A job that no other worker gets while this lives.
pub(super) struct Claim<'a> {
    nats: &'a Nats,
    message: Arc<Message>,
    heartbeat: JoinHandle<()>,
}

impl Claim<'_> {
    pub(super) fn job(&self) -> Result<Job> {
        serde_json::from_slice(&self.message.payload)
            .map_err(|_| Error::BadRequest("the job is malformed".into()))
    }

    /// How many times the job has been handed out, this one included.
    pub(super) fn attempt(&self) -> i64 {
        self.message.info().map_or(1, |info| info.delivered)
    }

    /// Takes the job out of the queue.
    pub(super) fn finish(self) -> Result<()> {
        self.nats.wait(self.message.double_ack())
    }

    /// Lets another worker have the job at once.
    pub(super) fn release(self) -> Result<()> {
        self.nats.wait(self.message.ack_with(AckKind::Nak(None)))?;
        self.nats.wait(self.nats.context.client().flush())
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.heartbeat.abort();
    }
}
