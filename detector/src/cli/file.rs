//! The TOML file. Its keys are the flags, so each setting is declared and checked in one place.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail};
use clap::{ArgMatches, Parser, ValueHint, parser::ValueSource};
use toml::{Table, Value};

use crate::text;

/// Parses the arguments, taking from the file that `--config` names whatever they and the environment
/// leave unset.
pub(super) fn parse<P: Parser>(mut arguments: Vec<OsString>) -> Result<P> {
    let (command, matches) = (P::command(), P::command().get_matches_from(&arguments));
    let (mut leaf, mut given, mut depth) = (&command, &matches, 0);
    while let Some((name, matches)) = given.subcommand() {
        (leaf, given, depth) =
            (leaf.find_subcommand(name).expect("it is defined"), matches, depth + 1);
    }
    let Ok(Some(path)) = given.try_get_one::<PathBuf>("config") else {
        return Ok(P::from_arg_matches(&matches)?);
    };
    let serve = command.find_subcommand("serve").expect("it is defined");
    let content = text::read(path)?;
    let refuse = |cause: String| anyhow!("{}: {cause}", path.display());
    let flags = flags(&content, path, [leaf, serve], given);
    arguments.splice(depth + 1..depth + 1, flags.map_err(|cause| refuse(cause.to_string()))?);
    P::try_parse_from(arguments).map_err(|cause| {
        let cause = cause.to_string();
        refuse(cause.lines().next().unwrap_or_default().trim_start_matches("error: ").into())
    })
}

/// The flags that a file adds to `command`. It may also hold keys that only `widest` takes, so that a
/// detector and its workers can share one.
fn flags(
    content: &str,
    path: &Path,
    [command, widest]: [&clap::Command; 2],
    given: &ArgMatches,
) -> Result<Vec<OsString>> {
    // The parser's own messages quote the line, which can hold a password.
    let table: Table = content.parse().map_err(|cause: toml::de::Error| {
        let before = cause.span().and_then(|span| content.get(..span.start)).unwrap_or_default();
        anyhow!("line {} is not TOML: {}", before.split('\n').count(), cause.message())
    })?;
    let mut flags = Vec::new();
    for (key, value) in table {
        let long = key.replace('_', "-");
        let is_named = |flag: &&clap::Arg| flag.get_long() == Some(&long) && long != "config";
        if !widest.get_arguments().any(|flag| is_named(&flag)) {
            bail!(
                "there is no setting {key:?}: the keys are the flags of `serve`, at the top level"
            );
        }
        let Some(flag) = command.get_arguments().find(is_named) else { continue };
        let source = given.value_source(flag.get_id().as_str());
        if source.is_some_and(|source| source != ValueSource::DefaultValue) {
            continue;
        }
        let mut argument = OsString::from(format!("--{long}="));
        match value {
            Value::String(text) if flag.get_value_hint() == ValueHint::AnyPath => {
                argument.push(path.with_file_name(text));
            }
            Value::String(text) => argument.push(text),
            Value::Integer(number) => argument.push(number.to_string()),
            Value::Boolean(is_set) => argument.push(is_set.to_string()),
            _ => bail!("{key} takes a string, a whole number, or true or false"),
        }
        flags.push(argument);
    }
    Ok(flags)
}
