//! Turns at the processors, for work that runs to its end once it has begun.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use tokio::sync::oneshot;

use crate::usage::{Client, Usage};

pub(super) struct Turns {
    /// How many one client may have at once, if it has the detector to itself. There is one more, so that a
    /// newcomer need not wait.
    most: usize,
    usage: Arc<Usage>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: Vec<Client>,
    waiting: Vec<(Client, oneshot::Sender<Turn>)>,
}

impl Turns {
    pub(super) fn new(most: usize, usage: Arc<Usage>) -> Arc<Self> {
        Arc::new(Self { most, usage, state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }

    /// Gives a turn when the client's comes. Dropping the receiver gives up its place.
    pub(super) fn ask(self: &Arc<Self>, client: Client) -> oneshot::Receiver<Turn> {
        let (sender, receiver) = oneshot::channel();
        self.state().waiting.push((client, sender));
        self.give_out();
        receiver
    }

    fn give_out(self: &Arc<Self>) {
        while let Some((client, sender)) = self.next() {
            let _ = sender.send(Turn { turns: self.clone(), client, began: Instant::now() });
        }
    }

    /// Of the waiting clients that are under their share, the one that has had the least.
    fn next(&self) -> Option<(Client, oneshot::Sender<Turn>)> {
        let share = self.most / self.usage.present(self.most).max(1);
        let State { running, waiting } = &mut *self.state();
        waiting.retain(|(_, sender)| !sender.is_closed());
        let may_run = |client: Client| match running.iter().filter(|&&at| at == client).count() {
            0 => running.len() <= self.most,
            own => own < share && running.len() < self.most,
        };
        let places = (0..waiting.len()).filter(|&place| may_run(waiting[place].0));
        let next = waiting.remove(places.min_by_key(|&place| self.usage.of(waiting[place].0))?);
        running.push(next.0);
        Some(next)
    }
}

/// Its client is charged for the time until it is dropped.
pub(super) struct Turn {
    turns: Arc<Turns>,
    client: Client,
    began: Instant,
}

impl Turn {
    /// Whether its client has another turn.
    pub(super) fn is_extra(&self) -> bool {
        self.turns.state().running.iter().filter(|&&client| client == self.client).count() > 1
    }

    pub(super) fn is_heavy(&self) -> bool {
        self.turns.usage.is_heavy(self.client)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.turns.usage.charge(self.client, self.began.elapsed());
        let mut state = self.turns.state();
        if let Some(place) = state.running.iter().position(|&client| client == self.client) {
            state.running.swap_remove(place);
        }
        drop(state);
        self.turns.give_out();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::usage::client;

    #[test]
    fn a_newcomer_has_a_turn_at_once_and_a_client_has_its_own_in_order() {
        let turns = Turns::new(2, Arc::default());
        let [first, second, mut third, mut fourth] = [1; 4].map(|n| turns.ask(client(n)));
        assert!(third.try_recv().is_err());
        assert!(turns.ask(client(2)).try_recv().is_ok());
        drop((first, second));
        let _third = third.try_recv().unwrap();
        // Two clients are present now, so each has one turn.
        assert!(fourth.try_recv().is_err());
    }

    #[test]
    fn the_client_that_has_had_the_least_goes_first() {
        let usage = Arc::new(Usage::default());
        usage.charge(client(3), Duration::from_secs(3600));
        let turns = Turns::new(1, usage);
        let [first, _second, mut heavy, mut light] = [1, 2, 3, 4].map(|n| turns.ask(client(n)));
        drop(first);
        let turn = light.try_recv().unwrap();
        assert!(heavy.try_recv().is_err());
        drop(turn);
        assert!(heavy.try_recv().is_ok());
    }
}
