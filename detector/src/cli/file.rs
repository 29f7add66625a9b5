//! The TOML file. Its keys are the flags of `serve`, and other commands take those that they have.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueHint};
use figment::{
    Figment,
    error::Kind,
    providers::Serialized,
    value::{Dict, Value},
};
use serde::{Serialize, de::DeserializeOwned};
use zcash_omr_net::files::expand_path_from;

use super::settings::{Common, Serve};
use crate::text;

/// The file that `--config` names, if it names one.
pub(super) struct File(Option<(PathBuf, Dict)>);

impl File {
    pub(super) fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self(None)) };
        let values = parse(&text::read(path)?, path).with_context(|| path.display().to_string())?;
        Ok(Self(Some((path.into(), values))))
    }

    /// The settings that flags and the environment have `given`, with the file's for those left unset.
    pub(super) fn under<T: Serialize + DeserializeOwned>(&self, given: T) -> Result<T> {
        let Some((path, values)) = &self.0 else { return Ok(given) };
        let mut given = Value::serialize(given)?.into_dict().expect("settings are a struct");
        given.retain(|_, value| !matches!(value, Value::Empty(..)));
        let layers = Figment::from(Serialized::defaults(values)).merge(Serialized::defaults(given));
        layers.extract_lossy().map_err(|error| {
            // The library's own messages quote the value, which can be a password.
            let cause = match &error.kind {
                Kind::Message(cause) => cause.clone(),
                Kind::InvalidType(_, kind) | Kind::InvalidValue(_, kind) => {
                    format!("expected {kind}")
                }
                Kind::UnknownVariant(_, names) => format!("expected {}", names.join(" or ")),
                _ => "its flag does not take this value".into(),
            };
            anyhow!("{}: {}: {cause}", path.display(), error.path.join("."))
        })
    }
}

/// The values by their flags' names, with paths taken from the folder of the file at `path`.
fn parse(content: &str, path: &Path) -> Result<Dict> {
    // The parser's own messages quote the line.
    let table: toml::Table = content.parse().map_err(|cause: toml::de::Error| {
        let before = cause.span().and_then(|span| content.get(..span.start)).unwrap_or_default();
        anyhow!("line {} is not TOML: {}", before.split('\n').count(), cause.message())
    })?;
    let serve = Common::augment_args(Serve::augment_args(clap::Command::new("serve")));
    let (folder, mut values) = (path.with_file_name(""), Dict::new());
    for (key, value) in table {
        let long = key.replace('_', "-");
        let flag = serve.get_arguments().find(|flag| flag.get_long() == Some(&long));
        let Some(flag) = flag.filter(|_| long != "config") else {
            bail!(
                "there is no setting {key:?}: the keys are the flags of `serve`, at the top level"
            );
        };
        let value = match value {
            toml::Value::String(text) if flag.get_value_hint() == ValueHint::AnyPath => {
                let named =
                    expand_path_from(&folder, Path::new(&text)).with_context(|| key.clone())?;
                Value::serialize(named).with_context(|| key.clone())?
            }
            toml::Value::String(text) => text.into(),
            toml::Value::Integer(number) => number.into(),
            toml::Value::Boolean(is_set) => is_set.into(),
            _ => bail!("{key} takes a string, a whole number, or true or false"),
        };
        ensure!(values.insert(long, value).is_none(), "{key} is set twice, with - and with _");
    }
    Ok(values)
}
