//! Wallets' vaults: a folder each, named by a hash of the key that signs its requests.

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use omr_ring::Xof;
use onion_oram::{Call, Shape, server};
use zcash_omr_protocol::{Kind, vault};

use crate::{
    Config,
    error::{At, Error, Result, payload},
    files,
    item_file::ItemFile,
    tokens::{Token, Tokens},
};

pub(crate) struct Vaults {
    folder: PathBuf,
    max_vaults: usize,
    max_bytes: u64,
    tokens_file: Option<PathBuf>,
    /// A lock for each vault that has a request under way. The map's own is held to admit a vault.
    in_use: Mutex<HashMap<[u8; 16], Weak<tokio::sync::Mutex<()>>>>,
}

/// A request from a vault's owner.
pub(crate) struct Signed {
    folder: PathBuf,
    call: Call,
    message: Vec<u8>,
    /// To be waited for before a turn at the processor, which other wallets can use meanwhile.
    pub(crate) lock: Arc<tokio::sync::Mutex<()>>,
}

/// One request's use of a vault.
struct Visit<'a> {
    vaults: &'a Vaults,
    folder: PathBuf,
    token: Option<Token>,
    cancelled: &'a AtomicBool,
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
            folder: config.data_dir.join("vaults"),
            max_vaults: config.max_vaults,
            max_bytes: config.vault_bytes,
            tokens_file: config.tokens_file.clone(),
            in_use: Mutex::default(),
        }
    }

    /// Checks a request's signature.
    pub(crate) fn verify(&self, call: Call, message: &[u8]) -> Result<Signed> {
        if self.max_vaults == 0 {
            return Err(Error::NotOffered("vaults"));
        }
        let (key, message) =
            vault::open(call, payload(Kind::Vault, message)?).ok_or(Error::BadSignature)?;
        let name: [u8; 16] = Xof::new("zcash-omr/vault/folder", &[key]).array();
        let mut in_use = self.in_use.lock().expect("nothing panics under this lock");
        in_use.retain(|_, lock| lock.strong_count() > 0);
        let lock = in_use.get(&name).and_then(Weak::upgrade).unwrap_or_default();
        in_use.insert(name, Arc::downgrade(&lock));
        Ok(Signed {
            folder: self.folder.join(hex::encode(name)),
            call,
            message: message.into(),
            lock,
        })
    }

    /// Answers it. The caller holds its lock.
    pub(crate) fn respond(
        &self,
        signed: Signed,
        token: Option<Token>,
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let visit = Visit { vaults: self, folder: signed.folder, token, cancelled };
        Ok(Kind::Vault.seal(&server::respond(&visit, signed.call, &signed.message)?))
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
        files::retain(&self.folder, accept)
    }

    fn admit(&self, shape: &Shape) -> Result<()> {
        let Vaults { folder, max_vaults, max_bytes, tokens_file, in_use } = self.vaults;
        Tokens::read(tokens_file.as_deref())?.admit(self.token)?;
        let bytes = server::disk_bytes(shape);
        if bytes > *max_bytes {
            return Err(Error::OverQuota(format!(
                "a vault of this size takes {} MB, and this detector allows {}: ask for less capacity or smaller values",
                bytes.div_ceil(1_000_000),
                max_bytes / 1_000_000
            )));
        }
        let _counting = in_use.lock().expect("nothing panics under this lock");
        files::create_folder(folder)?;
        if !self.folder.exists() && fs::read_dir(folder).at(folder)?.count() >= *max_vaults {
            return Err(Error::OverQuota("this detector takes no more vaults".into()));
        }
        files::create_folder(&self.folder)
    }

    fn proceed(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
