//! Wallets' vaults: a folder each, named by a hash of the key that signs its requests.

mod folders;
#[cfg(test)]
mod tests;
mod tickets;

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{
        Arc, Mutex, MutexGuard, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use folders::{Class, Folders, LEASE, Lease};
use onion_oram::{Call, Shape, server};
use tickets::Tickets;
use zcash_omr_protocol::{
    Kind,
    vault::{self, Route, Standing, Terms, Ticket, VaultId},
};

use crate::{
    Config,
    error::{At, Error, Result, payload},
    files,
    item_file::ItemFile,
    tokens::{Token, Tokens},
};

pub(crate) struct Vaults {
    folders: Folders,
    max_vaults: usize,
    max_bytes: u64,
    expiry: Option<Duration>,
    tokens_file: Option<PathBuf>,
    tickets: Mutex<Tickets>,
    /// A lock for each vault that has a request under way. The map's own is held to admit a vault.
    in_use: Mutex<HashMap<VaultId, Weak<tokio::sync::Mutex<()>>>>,
}

/// A request from a vault's owner, or anyone's for the terms.
pub(crate) struct Signed {
    id: VaultId,
    route: Route,
    message: Vec<u8>,
    /// To be waited for before a turn at the processor, which other wallets can use meanwhile.
    pub(crate) lock: Arc<tokio::sync::Mutex<()>>,
}

/// One request's use of a vault.
struct Visit<'a> {
    vaults: &'a Vaults,
    id: VaultId,
    class: Class,
    folder: PathBuf,
    token: Option<Token>,
    ticket: Option<&'a Ticket>,
    cancelled: &'a AtomicBool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

impl From<onion_oram::Error> for Error {
    fn from(cause: onion_oram::Error) -> Self {
        match cause {
            onion_oram::Error::Conflict => Self::Conflict,
            cause => Self::BadRequest(cause.to_string()),
        }
    }
}

impl Vaults {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            folders: Folders(config.data_dir.join("vaults")),
            max_vaults: config.max_vaults,
            max_bytes: config.vault_bytes,
            // While vaults are off, nobody can use one to keep it.
            expiry: config.vault_expiry.filter(|_| config.max_vaults > 0),
            tokens_file: config.tokens_file.clone(),
            tickets: Mutex::new(Tickets::new()),
            in_use: Mutex::default(),
        }
    }

    /// Checks a request's signature.
    pub(crate) fn verify(&self, route: Route, message: &[u8]) -> Result<Signed> {
        if self.max_vaults == 0 {
            return Err(Error::NotOffered("vaults"));
        }
        let payload = payload(Kind::Vault, message)?;
        if route == Route::Terms {
            let (id, lock) = Default::default();
            return Ok(Signed { id, route, message: payload.into(), lock });
        }
        let (key, message) = vault::open(route, payload).ok_or(Error::BadSignature)?;
        let id = vault::vault_id(key);
        Ok(Signed { id, route, message: message.into(), lock: self.lock(id) })
    }

    fn lock(&self, id: VaultId) -> Arc<tokio::sync::Mutex<()>> {
        let mut in_use = locked(&self.in_use);
        in_use.retain(|_, lock| lock.strong_count() > 0);
        let lock = in_use.get(&id).and_then(Weak::upgrade).unwrap_or_default();
        in_use.insert(id, Arc::downgrade(&lock));
        lock
    }

    /// Answers it. The caller holds its lock.
    pub(crate) fn respond(
        &self,
        signed: Signed,
        token: Option<Token>,
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let visit = self.visit(self.folders.class(&signed.id)?, signed.id, cancelled);
        let reply = match (signed.route, &signed.message[..]) {
            (Route::Terms, []) => self.terms(cancelled)?.to_bytes(),
            (Route::Ticket, []) => visit.standing()?.to_bytes(),
            (Route::Erase, ticket) if ticket.len() == size_of::<Ticket>() => {
                visit.erase(ticket)?;
                Vec::new()
            }
            (Route::Store(call @ Call::Create), message) => {
                let (ticket, step) = vault::split_ticket(message);
                Visit { token, ticket, ..visit }.call(call, step)?
            }
            (Route::Store(call), message) => visit.call(call, message)?,
            _ => return Err(Error::BadRequest("the request has the wrong length".into())),
        };
        Ok(Kind::Vault.seal(&reply))
    }

    fn visit<'a>(&'a self, class: Class, id: VaultId, cancelled: &'a AtomicBool) -> Visit<'a> {
        let folder = self.folders.path(class, &id);
        Visit { vaults: self, id, class, folder, token: None, ticket: None, cancelled }
    }

    fn terms(&self, cancelled: &AtomicBool) -> Result<Terms> {
        let mut shared = Vec::new();
        for (class, id) in self.folders.list()? {
            // A folder that cannot be read is listed, so that only its owner gets the error.
            if class == Class::Shared
                && server::exists(&self.visit(class, id, cancelled)).unwrap_or(true)
            {
                shared.push(id);
            }
        }
        Ok(Terms::new(self.expiry, rand::random(), &shared))
    }

    fn delete(&self, class: Class, id: &VaultId) -> Result<()> {
        locked(&self.tickets).revoke(id);
        self.folders.delete(class, id)
    }

    /// Deletes the vaults that have expired by `now`, and what a crash left of erased ones. It passes over
    /// a vault that has a request under way.
    pub(crate) fn sweep(&self, now: SystemTime) -> Result<()> {
        for (class, id) in self.folders.list()? {
            let Ok(_lock) = self.lock(id).try_lock_owned() else { continue };
            if let Err(error) = self.sweep_one(class, &id, now) {
                tracing::warn!(%error, "cannot check a vault's expiry");
            }
        }
        Ok(())
    }

    fn sweep_one(&self, class: Class, id: &VaultId, now: SystemTime) -> Result<()> {
        if class == Class::Erased {
            return self.folders.clear(id);
        }
        let folder = self.folders.path(class, id);
        if !folder.try_exists().at(&folder)? {
            return Ok(());
        }
        let Some((expiry, lease)) = self.expiry.zip(Lease::read(&folder)?) else {
            return Lease::renew(&folder, self.expiry);
        };
        // A period that has been shortened holds only for an owner who could learn of it.
        if now.duration_since(lease.used).is_ok_and(|idle| idle > expiry.max(lease.period)) {
            self.delete(class, id)?;
            tracing::info!("deleted a vault that has expired");
        }
        Ok(())
    }
}

impl Visit<'_> {
    fn call(&self, call: Call, message: &[u8]) -> Result<Vec<u8>> {
        let reply = server::respond(self, call, message)?;
        // Every operation starts with the log, and finds a vault there or makes one.
        if call == Call::Create || (call == Call::Log && !reply.is_empty()) {
            Lease::renew(&self.folder, self.vaults.expiry)?;
        }
        Ok(reply)
    }

    fn standing(&self) -> Result<Standing> {
        // Whatever has become of the head, the vault can be erased.
        let head = fs::read(self.folder.join(server::HEAD)).unwrap_or_default();
        let ticket = locked(&self.vaults.tickets).ticket(&self.id, &head);
        Ok(Standing { exists: self.folder.try_exists().at(&self.folder)?, ticket })
    }

    fn erase(&self, ticket: &[u8]) -> Result<()> {
        let standing = self.standing()?;
        if !standing.exists {
            self.vaults.folders.clear(&self.id)
        } else if standing.ticket == ticket {
            self.vaults.delete(self.class, &self.id)
        } else {
            Err(Error::Conflict)
        }
    }
}

impl server::Files for Visit<'_> {
    type Error = Error;

    fn exists(&self, name: &str) -> Result<bool> {
        self.folder.join(name).try_exists().at(&self.folder)
    }

    fn read(&self, name: &str, item_bytes: usize, item: usize) -> Result<Vec<u8>> {
        ItemFile::kept(&self.folder, name, item_bytes)?.read(item as u64..item as u64 + 1)
    }

    fn write(&self, name: &str, item_bytes: usize, items: &[u8]) -> Result<()> {
        ItemFile::replace(&self.folder.join(name), item_bytes, items)
    }

    fn retain(&self, accept: &dyn Fn(&str) -> bool) -> Result<()> {
        files::retain(&self.folder, |name| name == LEASE || accept(name))
    }

    fn admit(&self, shape: &Shape) -> Result<()> {
        let Vaults { folders, max_vaults, max_bytes, tokens_file, in_use, .. } = self.vaults;
        match self.ticket {
            Some(ticket) if *ticket != self.standing()?.ticket => return Err(Error::Conflict),
            // Without a ticket, anyone who saw the requests could bring an erased vault back.
            None if self.class != Class::Shared => {
                return Err(Error::BadRequest(
                    "this detector makes a vault only under a key of its own: upgrade the wallet"
                        .into(),
                ));
            }
            _ => {}
        }
        Tokens::read(tokens_file.as_deref())?.admit(self.token)?;
        let bytes = server::disk_bytes(shape);
        if bytes > *max_bytes {
            return Err(Error::OverQuota(format!(
                "a vault of this size takes {} MB, and this detector allows {}: ask for less capacity or smaller values",
                bytes.div_ceil(1_000_000),
                max_bytes / 1_000_000
            )));
        }
        let _counting = locked(in_use);
        files::create_folder(&folders.0)?;
        let hosted = folders.list()?.iter().filter(|(class, _)| *class != Class::Erased).count();
        if !self.folder.exists() && hosted >= *max_vaults {
            return Err(Error::OverQuota("this detector takes no more vaults".into()));
        }
        files::create_folder(&self.folder)
    }

    fn proceed(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
