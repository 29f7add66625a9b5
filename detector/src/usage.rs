//! How much computing each client has had lately. Whoever has had the least goes first.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv6Addr},
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

/// Past computing counts half as much after this long.
const HALF_LIFE: Duration = Duration::from_secs(30);
/// A client is present for this long after a request. Between two, a wallet has work of its own.
const PRESENCE: Duration = Duration::from_secs(10);
/// A client that has had this much more than another is heavy.
const HEAVY: Duration = Duration::from_secs(1);
/// A client that has left is forgotten once its past computing counts for less.
const NEGLIGIBLE: Duration = Duration::from_millis(10);

/// One IPv4 address, or one IPv6 /64, which is what one subscriber has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Client(IpAddr);

impl From<IpAddr> for Client {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

struct Account {
    used: Duration,
    updated: Instant,
}

impl Account {
    fn used_by_now(&self) -> Duration {
        self.used.mul_f64(0.5_f64.powf(self.updated.elapsed().div_duration_f64(HALF_LIFE)))
    }

    fn is_present(&self) -> bool {
        self.updated.elapsed() < PRESENCE
    }
}

#[derive(Default)]
pub(crate) struct Usage(Mutex<HashMap<Client, Account>>);

impl Usage {
    fn accounts(&self) -> MutexGuard<'_, HashMap<Client, Account>> {
        self.0.lock().expect("nothing panics under this lock")
    }

    /// Counts time that was spent on a client. Even none shows that it is present.
    pub(crate) fn charge(&self, client: Client, time: Duration) {
        let mut accounts = self.accounts();
        let before = accounts.get(&client).map_or(Duration::ZERO, Account::used_by_now);
        accounts.insert(client, Account { used: before + time, updated: Instant::now() });
    }

    pub(crate) fn of(&self, client: Client) -> Duration {
        self.accounts().get(&client).map_or(Duration::ZERO, Account::used_by_now)
    }

    /// Whether it has had much more than some client that is present.
    pub(crate) fn is_heavy(&self, client: Client) -> bool {
        let used = self.of(client);
        let is_lighter = |other: &Account| other.is_present() && other.used_by_now() + HEAVY < used;
        self.accounts().values().any(is_lighter)
    }

    /// How many clients are present, counted up to `most`.
    pub(crate) fn present(&self, most: usize) -> usize {
        self.accounts().values().filter(|account| account.is_present()).take(most).count()
    }

    pub(crate) fn forget_old(&self) {
        let mut accounts = self.accounts();
        accounts.retain(|_, account| account.is_present() || account.used_by_now() > NEGLIGIBLE);
        accounts.shrink_to_fit();
    }
}

#[cfg(test)]
pub(crate) fn client(number: u8) -> Client {
    IpAddr::from([192, 0, 2, number]).into()
}
