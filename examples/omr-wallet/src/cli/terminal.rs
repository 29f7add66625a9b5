//! What the commands print, made safe for a terminal.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use time::OffsetDateTime;
use zcash_protocol::value::COIN;

/// Whether a character can move the cursor, start a line, or reorder the text around it.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// A stranger's text as one harmless line.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Prints a line. Unlike `println!`, a closed pipe is an error and not a panic.
pub fn line(text: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// Prints a remark on standard error.
pub fn note(text: &str) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", escape(text));
}

/// Prints one line of JSON. Escapes beyond those that JSON requires leave its value unchanged.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut escaped = String::new();
    for character in serde_json::to_string(value)?.chars() {
        if is_unsafe(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    line(escaped)
}

/// An amount in ZEC, with no trailing zeros.
pub fn zec(zatoshis: u64) -> String {
    let exact = format!("{}.{:08}", zatoshis / COIN, zatoshis % COIN);
    format!("{} ZEC", exact.trim_end_matches('0').trim_end_matches('.'))
}

/// Seconds since 1970 as a time in UTC, if there is such a time.
pub fn time(seconds: u64) -> Option<String> {
    let time = OffsetDateTime::from_unix_timestamp(seconds.try_into().ok()?).ok()?;
    Some(format!("{} {:02}:{:02} UTC", time.date(), time.hour(), time.minute()))
}

/// A progress bar on standard error. It shows only in a terminal, and clears itself when dropped.
pub fn progress_bar(message: &'static str) -> ProgressBar {
    styled("{spinner} {msg} [{wide_bar}] {pos}/{len} {elapsed} {prefix}", message)
}

/// Like [`progress_bar`], for work of unknown length.
pub fn spinner(message: &'static str) -> ProgressBar {
    styled("{spinner} {msg} {elapsed} {prefix}", message)
}

fn styled(template: &str, message: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = ProgressBar::new(0)
        .with_style(style.progress_chars("=> "))
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_exact() {
        let shown = [0, 1, 150_000_000, 10 * COIN].map(zec);
        assert_eq!(shown, ["0 ZEC", "0.00000001 ZEC", "1.5 ZEC", "10 ZEC"]);
    }

    #[test]
    fn only_control_and_direction_characters_are_escaped() {
        assert_eq!(
            escape("a\n\x1b[2J\u{9b}\u{202e}\u{2066}"),
            r"a\n\u{1b}[2J\u{9b}\u{202e}\u{2066}"
        );
        assert_eq!(escape("café שלום 👩‍👧 \"x\""), "café שלום 👩‍👧 \"x\"");
    }
}
