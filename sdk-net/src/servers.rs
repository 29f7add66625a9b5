//! A wallet's servers, and the calls that sync it.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use zcash_omr::{Network, Operators, Server, SyncOptions, Wallet};

use crate::endpoint::Endpoint;
use crate::network_thread::NetworkThread;
use crate::sync::Driver;
use crate::updates::{self, Update};
use crate::{Cancel, Error, Options, Result, Storage, Traffic};

/// The servers that a wallet syncs with: a detector, and perhaps another operator's light-wallet server.
///
/// All syncs through one `Servers` share its connections, so a server can tell that they come from one
/// client. Give each wallet its own, unless that does not matter.
pub struct Servers {
    network: Network,
    pub(crate) operators: Operators,
    detector: Arc<Endpoint>,
    lightwalletd: Option<Arc<Endpoint>>,
    pub(crate) retries: u32,
    pub(crate) threads: NonZeroUsize,
    pub(crate) network_thread: NetworkThread,
}

impl Servers {
    /// Checks the URLs and the options, and makes no request yet.
    ///
    /// A lone server could invent or hide payments. So on mainnet this fails for a detector that is not on
    /// loopback, unless [`Options::lightwalletd`] names a second server or [`Options::trust_detector`] is
    /// set.
    pub fn open(network: Network, detector_url: &str, options: &Options) -> Result<Self> {
        let endpoint = |server, url| Endpoint::new(server, url, options).map(Arc::new);
        let second_url = options.lightwalletd.as_deref();
        let cores = || thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Ok(Self {
            network,
            detector: endpoint(Server::Detector, detector_url)?,
            lightwalletd: second_url.map(|url| endpoint(Server::Lightwalletd, url)).transpose()?,
            operators: Operators::new(network, detector_url, second_url, options.trust_detector)?,
            retries: options.retries,
            threads: options.threads.unwrap_or_else(cores),
            network_thread: NetworkThread::start()?,
        })
    }

    /// Syncs `wallet` to the servers' newest block, and saves to `storage` as it goes. Returns how much was
    /// sent and received.
    ///
    /// `storage` must hold the state that `wallet` was restored from or last saved to. After a failure or a
    /// crash, the next sync goes on from the last save.
    ///
    /// This fills in [`SyncOptions::operators`] from these servers, and [`SyncOptions::now`] from the clock
    /// unless you have set it.
    pub fn sync(
        &self,
        wallet: &mut Wallet,
        options: SyncOptions,
        storage: &mut impl Storage,
    ) -> Result<Traffic> {
        let mut traffic = Traffic::default();
        Driver::new(self, &Cancel::new(), None, &mut traffic).run((wallet, storage), options)?;
        Ok(traffic)
    }

    /// Like [`Self::sync`], but it stops at `cancel`, and tells `on_update` how it is going. To stop once
    /// the first notes can be spent, give it [`Cancel::after_preview`].
    ///
    /// `on_update` runs on this thread and the sync on others, so a slow listener never delays a request.
    /// Such a delay would show a server that something was found. A slow listener gets every
    /// [`Update::Previewed`], and only the newest update of each other kind.
    pub fn sync_with(
        &self,
        wallet: &mut Wallet,
        options: SyncOptions,
        storage: &mut impl Storage,
        cancel: &Cancel,
        on_update: impl FnMut(Update),
    ) -> Result<Traffic> {
        updates::listen_to(cancel, on_update, |publisher, cancel| {
            let mut traffic = Traffic::default();
            Driver::new(self, cancel, Some(publisher), &mut traffic)
                .run((wallet, storage), options)?;
            Ok(traffic)
        })
    }

    pub(crate) fn complete(
        &self,
        mut options: SyncOptions,
        wallet: &Wallet,
    ) -> Result<SyncOptions> {
        // Or servers opened for testnet would carry a mainnet wallet past the rule of two operators.
        let network = wallet.keys().network();
        if network != self.network {
            return Err(Error::InvalidOption(format!(
                "the wallet is for {network}, and its servers were opened for {}",
                self.network
            )));
        }
        options.operators = self.operators;
        options.now.get_or_insert_with(now);
        Ok(options)
    }

    pub(crate) fn endpoint(&self, server: Server) -> Arc<Endpoint> {
        let endpoint = match server {
            Server::Detector => Some(&self.detector),
            Server::Lightwalletd => self.lightwalletd.as_ref(),
        };
        endpoint.expect("a wallet asks a second server only if its operators are two").clone()
    }
}

/// The clock, in seconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
