//! One subscription on disk: `terms`, `chunk-N` and `batch-N-SEAL`, each with a CRC-32.

use std::{
    fs,
    io::{self, ErrorKind},
    path::PathBuf,
    time::{Duration, SystemTime},
};

use omr::constant::Parameters;
use serde::{Deserialize, Serialize};
use zcash_omr_protocol::{checked, constant_parameters, with_checksum};

use crate::{
    error::{At, Error, Result},
    files,
    tokens::Token,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Terms {
    pub(super) parameters: String,
    /// Batches before this one are not worked on.
    pub(super) first_batch: u64,
    /// The token that it was last renewed with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) token: Option<Token>,
}

pub(crate) struct Folder(pub(super) PathBuf);

impl Folder {
    /// A hash of the handle.
    pub(crate) fn name(&self) -> String {
        self.0.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Deletes what a process that was killed had not finished writing.
    pub(super) fn tidy(&self) -> Result<()> {
        self.remove_all(".tmp")
    }

    fn files(&self, prefix: &str) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.0).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.at(&self.0)?;
        entries.retain(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        Ok(entries.iter().map(fs::DirEntry::path).collect())
    }

    fn remove_all(&self, prefix: &str) -> Result<()> {
        self.files(prefix)?.iter().try_for_each(|path| fs::remove_file(path).at(path))
    }

    /// Deletes the subscription. Its terms go first, so that a part that is left counts as expired.
    pub(super) fn delete(&self) -> Result<()> {
        if !self.0.is_dir() {
            return Ok(());
        }
        self.remove_all("terms")?;
        fs::remove_dir_all(&self.0).at(&self.0)
    }

    /// A file's content. One that is corrupt is deleted, so that it is uploaded or computed again.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.0.join(name);
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.at(&path)?,
        };
        let content = checked(&bytes).map(<[u8]>::to_vec);
        if content.is_none() {
            tracing::warn!(file = name, "deleting a subscription's corrupt file");
            fs::remove_file(&path).at(&path)?;
        }
        Ok(content)
    }

    fn write(&self, name: &str, content: Vec<u8>) -> Result<()> {
        files::replace(&self.0.join(name), &with_checksum(content))
    }

    pub(super) fn terms(&self) -> Result<(Terms, Parameters)> {
        let terms =
            self.read("terms")?.and_then(|bytes| serde_json::from_slice::<Terms>(&bytes).ok());
        terms
            .and_then(|terms| {
                constant_parameters(&terms.parameters).map(|parameters| (terms, parameters))
            })
            .ok_or(Error::UnknownSubscription)
    }

    pub(super) fn set_terms(&self, terms: &Terms) -> Result<()> {
        fs::create_dir_all(&self.0).at(&self.0)?;
        self.write("terms", serde_json::to_vec(terms).expect("plain data"))
    }

    /// Marks the subscription as used, which works on a full disk too.
    pub(super) fn touch(&self) -> Result<()> {
        let path = self.0.join("terms");
        let file = fs::File::options().append(true).open(&path);
        file.and_then(|file| file.set_modified(SystemTime::now())).at(&path)
    }

    /// Whether it has been unused for `expiry`, or for `upload_expiry` with a key that was never whole.
    pub(super) fn has_expired(&self, expiry: Duration, upload_expiry: Duration) -> Result<bool> {
        let (path, parameters) = match self.terms() {
            Err(Error::UnknownSubscription) => return Ok(true),
            terms => (self.0.join("terms"), terms?.1),
        };
        let used = fs::metadata(&path).and_then(|file| file.modified()).at(&path)?;
        let idle = used.elapsed().unwrap_or_default();
        Ok(idle >= expiry
            || idle >= upload_expiry
                && self.files("batch-")?.is_empty()
                && self.files("chunk-")?.len() < parameters.chunks())
    }

    pub(super) fn missing_chunks(&self, parameters: &Parameters) -> Vec<usize> {
        (0..parameters.chunks())
            .filter(|chunk| !self.0.join(format!("chunk-{chunk}")).exists())
            .collect()
    }

    pub(crate) fn chunk(&self, chunk: usize) -> Result<Vec<u8>> {
        self.read(&format!("chunk-{chunk}"))?.ok_or_else(|| {
            Error::BadRequest(
                "the subscription's key is incomplete: sync again to finish it".into(),
            )
        })
    }

    pub(super) fn set_chunk(&self, chunk: usize, bytes: &[u8]) -> Result<()> {
        self.write(&format!("chunk-{chunk}"), bytes.to_vec())
    }

    pub(super) fn has_match_vector(&self, batch: u64, seal: &[u8; 32]) -> bool {
        self.0.join(batch_name(batch, seal)).exists()
    }

    pub(super) fn match_vector(&self, batch: u64, seal: &[u8; 32]) -> Result<Option<Vec<u8>>> {
        self.read(&batch_name(batch, seal))
    }

    /// Replaces the batch's match vector from any earlier chain.
    pub(super) fn set_match_vector(
        &self,
        batch: u64,
        seal: &[u8; 32],
        vector: Vec<u8>,
    ) -> Result<()> {
        self.remove_all(&format!("batch-{batch}-"))?;
        self.write(&batch_name(batch, seal), vector)
    }
}

/// A match vector is named after the block that completed its batch, so a reorg voids exactly the
/// batches that it touches.
fn batch_name(batch: u64, seal: &[u8; 32]) -> String {
    format!("batch-{batch}-{}", hex::encode(seal))
}
