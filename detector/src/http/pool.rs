//! Shares out something that there is only so much of: connections, places in the queue, or memory.
//!
//! While there is room, anyone gets what it asks for, so one address can stand for many wallets. When there is none,
//! the client that holds the most gives some up. That is max-min fairness.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use crate::usage::Client;

/// What has a share, and can be made to give it up.
pub(super) trait Holder: Send {
    /// For how long it has been of no use to its client, if it is of none now.
    fn idle_for(&self) -> Option<Duration>;
    fn evict(&self);
}

struct Holding {
    client: Client,
    amount: usize,
    holder: Option<Box<dyn Holder>>,
}

#[derive(Default)]
struct State {
    /// The shares so far.
    count: u64,
    holdings: BTreeMap<u64, Holding>,
    used: usize,
}

impl State {
    fn remove(&mut self, number: u64) -> Option<Holding> {
        self.holdings.remove(&number).inspect(|holding| self.used -= holding.amount)
    }

    fn totals(&self) -> HashMap<Client, usize> {
        let mut totals = HashMap::new();
        for holding in self.holdings.values() {
            *totals.entry(holding.client).or_default() += holding.amount;
        }
        totals
    }

    /// The share to give up so that `client` can have `amount` more. It is of the client that holds the most: its
    /// idlest, or else its newest, with which the least work is lost.
    fn victim(&self, client: Client, amount: usize) -> Option<u64> {
        let totals = self.totals();
        let own = totals.get(&client).copied().unwrap_or(0);
        let candidates = self.holdings.iter().filter_map(|(&number, holding)| {
            let (theirs, idle) = (totals[&holding.client], holding.holder.as_ref()?.idle_for());
            let must_yield = theirs > own + amount || (idle.is_some() && theirs >= own);
            must_yield.then_some((theirs, idle, number))
        });
        candidates.max().map(|(_, _, number)| number)
    }
}

#[derive(Clone)]
pub(super) struct Pool {
    capacity: usize,
    state: Arc<Mutex<State>>,
}

impl Pool {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, state: Arc::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }

    pub(super) fn used(&self) -> usize {
        self.state().used
    }

    /// A share for `holder`, if there is room or others must make it.
    pub(super) fn take(
        &self,
        client: Client,
        amount: usize,
        holder: impl Holder + 'static,
    ) -> Option<Share> {
        let mut state = self.state();
        while state.used + amount > self.capacity {
            let victim = state.victim(client, amount)?;
            state.remove(victim)?.holder?.evict();
        }
        Some(self.grant(&mut state, Holding { client, amount, holder: Some(Box::new(holder)) }))
    }

    /// One place for work that cannot be stopped. So that others always find room, a client gets at most half.
    pub(super) fn take_for_good(&self, client: Client) -> Option<Share> {
        let mut state = self.state();
        let own = state.totals().get(&client).copied().unwrap_or(0);
        (state.used < self.capacity && own < self.capacity / 2)
            .then(|| self.grant(&mut state, Holding { client, amount: 1, holder: None }))
    }

    fn grant(&self, state: &mut State, holding: Holding) -> Share {
        state.count += 1;
        state.used += holding.amount;
        state.holdings.insert(state.count, holding);
        Share { pool: self.clone(), number: state.count }
    }
}

/// It goes back to its pool when it is dropped.
pub(super) struct Share {
    pool: Pool,
    number: u64,
}

impl Share {
    /// Gives back whatever is over `amount`.
    pub(super) fn shrink_to(&self, amount: usize) {
        let state = &mut *self.pool.state();
        if let Some(holding) = state.holdings.get_mut(&self.number) {
            let spare = holding.amount.saturating_sub(amount);
            holding.amount -= spare;
            state.used -= spare;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.pool.state().remove(self.number);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::usage::client;

    struct Named {
        name: u32,
        idle_seconds: Option<u64>,
        evicted: Sender<u32>,
    }

    impl Holder for Named {
        fn idle_for(&self) -> Option<Duration> {
            self.idle_seconds.map(Duration::from_secs)
        }

        fn evict(&self) {
            self.evicted.send(self.name).unwrap();
        }
    }

    /// Asks in turn for each `(client, amount, idle seconds)`. Gives the places in that list of those that were
    /// refused, and of those that were evicted.
    fn ask(capacity: usize, asks: &[(u8, usize, Option<u64>)]) -> (Vec<u32>, Vec<u32>) {
        let (pool, (evicted, evictions)) = (Pool::new(capacity), channel());
        let (mut shares, mut refused) = (Vec::new(), Vec::new());
        for (name, &(number, amount, idle_seconds)) in (0..).zip(asks) {
            let holder = Named { name, idle_seconds, evicted: evicted.clone() };
            match pool.take(client(number), amount, holder) {
                Some(share) => shares.push(share),
                None => refused.push(name),
            }
            assert!(pool.used() <= capacity);
        }
        drop(shares);
        assert_eq!(pool.used(), 0);
        (refused, evictions.try_iter().collect())
    }

    #[test]
    fn one_client_may_have_all_until_another_comes_and_then_half() {
        let asks = [[(1, 1, None); 5], [(2, 1, None); 5], [(1, 1, None); 5]].concat();
        assert_eq!(ask(4, &asks), (vec![4, 7, 8, 9, 10, 11, 12, 13, 14], vec![3, 2]));
    }

    #[test]
    fn shares_count_by_their_size() {
        let asks = [(1, 1, None), (1, 1, None), (1, 1, None), (2, 7, None), (1, 2, None)];
        assert_eq!(ask(10, &asks), (vec![], vec![3]));
    }

    #[test]
    fn the_idlest_goes_first_but_never_for_a_client_that_holds_more() {
        let own = [(1, 1, Some(3)), (1, 1, Some(9)), (1, 1, None), (1, 1, None)];
        assert_eq!(ask(3, &own), (vec![], vec![1]));
        let others = [(1, 1, Some(9)), (2, 1, None), (2, 1, None), (2, 1, None)];
        assert_eq!(ask(3, &others), (vec![3], vec![]));
        assert_eq!(ask(2, &[(1, 1, None), (2, 1, Some(1)), (3, 1, None)]), (vec![], vec![1]));
    }

    #[test]
    fn a_share_that_shrinks_leaves_room() {
        let (pool, (evicted, _evictions)) = (Pool::new(10), channel());
        let holder = || Named { name: 0, idle_seconds: None, evicted: evicted.clone() };
        let share = pool.take(client(1), 10, holder()).unwrap();
        share.shrink_to(3);
        assert!(pool.take(client(1), 8, holder()).is_none());
        assert!(pool.take(client(1), 7, holder()).is_some());
    }

    #[test]
    fn of_places_that_cannot_be_taken_back_a_client_gets_half() {
        let pool = Pool::new(4);
        let shares = [1, 1, 1, 2, 3, 4].map(|number| pool.take_for_good(client(number)));
        assert_eq!(shares.each_ref().map(Option::is_some), [true, true, false, true, true, false]);
    }
}
