//! When to send a failed request again. It depends only on what the server knows anyway.

use std::time::{Duration, SystemTime};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The tries that one request has left.
pub(crate) struct Backoff {
    retries: u32,
    pause: Duration,
}

impl Backoff {
    pub fn new(retries: u32) -> Self {
        Self { retries, pause: FIRST_PAUSE }
    }

    /// The pause before the next try, or `None` to give up. `asked` is the server's `Retry-After`.
    pub fn next_pause(&mut self, asked: Duration) -> Option<Duration> {
        self.retries = self.retries.checked_sub(1)?;
        // Jittered, so that wallets turned away together do not come back together.
        let own = self.pause.mul_f64(rand::random_range(0.5..1.0));
        self.pause = LONGEST_PAUSE.min(2 * self.pause);
        Some(asked.min(LONGEST_PAUSE) + own)
    }
}

/// Reads `Retry-After`, which is a number of seconds or a date (RFC 9110, section 10.2.3).
pub(crate) fn retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(now).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_and_then_run_out() {
        let mut backoff = Backoff::new(8);
        for longest in [500, 1_000, 2_000, 4_000, 8_000, 16_000, 30_000, 30_000] {
            let pause = backoff.next_pause(Duration::ZERO).unwrap().as_millis();
            assert!((longest / 2..=longest).contains(&pause), "{pause} ms, not up to {longest}");
        }
        assert_eq!(backoff.next_pause(Duration::ZERO), None);
    }

    #[test]
    fn a_server_can_lengthen_a_pause_but_not_without_end() {
        let pause = |asked| Backoff::new(1).next_pause(asked).unwrap().as_secs();
        assert_eq!((pause(Duration::from_secs(7)), pause(Duration::MAX)), (7, 30));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(10);
        let seconds = |value| retry_after(value, now).map(|pause| pause.as_secs());
        assert_eq!(seconds("3"), Some(3));
        assert_eq!(seconds("Thu, 01 Jan 1970 00:00:15 GMT"), Some(5));
        assert_eq!(["Thu, 01 Jan 1970 00:00:05 GMT", "-1", "soon"].map(seconds), [None; 3]);
    }
}
