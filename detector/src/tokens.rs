//! Who may subscribe, or make a vault.

use std::{collections::HashSet, path::Path};

use omr_ring::Xof;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    text,
};

const MIN_CHARACTERS: usize = 16;

/// A token's hash. Neither storing it nor the time that comparing it takes gives the token away.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Token(#[serde(with = "hex")] [u8; 32]);

impl Token {
    pub(crate) fn new(text: &str) -> Self {
        Self(Xof::new("zcash-omr/token", &[text.trim().as_bytes()]).array())
    }
}

/// The tokens that are valid now, or `None` if none is needed.
pub(crate) struct Tokens(Option<HashSet<Token>>);

impl Tokens {
    /// Reads a file with a token on each line. A `#` starts a comment.
    pub(crate) fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self(None)) };
        let content = text::read(path)?;
        let lines = content.lines().zip(1..).flat_map(|(line, number)| {
            line.split('\r').map(move |line| (line.split('#').next().unwrap_or_default(), number))
        });
        let lines = lines.map(|(line, number)| (line.trim().trim_matches(['"', '\'']), number));
        let token = |(token, number): (&str, usize)| {
            let is_sound =
                token.len() >= MIN_CHARACTERS && token.bytes().all(|byte| byte.is_ascii_graphic());
            is_sound.then(|| Token::new(token)).ok_or_else(|| {
                Error::Config(format!(
                    "{}: line {number}: a token is at least {MIN_CHARACTERS} ASCII characters with no space",
                    path.display()
                ))
            })
        };
        let tokens = lines.filter(|(line, _)| !line.is_empty()).map(token);
        Ok(Self(Some(tokens.collect::<Result<_>>()?)))
    }

    pub(crate) fn admit(&self, token: Option<Token>) -> Result<()> {
        let is_valid = |valid: &HashSet<Token>| token.is_some_and(|token| valid.contains(&token));
        self.0.as_ref().is_none_or(is_valid).then_some(()).ok_or(Error::TokenRequired)
    }
}
