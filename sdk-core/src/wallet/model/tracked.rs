//! A map that knows which of its entries have changed, so that a save writes only those. It is a
//! plain container, and follows no draft.

use std::{collections::BTreeMap, ops::Deref};

#[derive(Clone)]
pub(crate) struct Tracked<K, V> {
    entries: BTreeMap<K, V>,
    /// Each key that has changed, and whether it was there before.
    changed: BTreeMap<K, bool>,
}

impl<K, V> Default for Tracked<K, V> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), changed: BTreeMap::new() }
    }
}

impl<K, V> Deref for Tracked<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl<K: Ord + Copy, V> Tracked<K, V> {
    pub(crate) fn insert(&mut self, key: K, value: V) {
        let was_there = self.entries.insert(key, value).is_some();
        self.changed.entry(key).or_insert(was_there);
    }

    pub(crate) fn remove(&mut self, key: K) -> Option<V> {
        let value = self.entries.remove(&key)?;
        if !*self.changed.entry(key).or_insert(true) {
            self.changed.remove(&key);
        }
        Some(value)
    }

    /// Inserts the value, or with none removes the key.
    pub(crate) fn set(&mut self, key: K, value: Option<V>) {
        match value {
            Some(value) => self.insert(key, value),
            None => drop(self.remove(key)),
        }
    }

    /// An entry, which then counts as changed.
    pub(crate) fn edit(&mut self, key: K) -> Option<&mut V> {
        let value = self.entries.get_mut(&key)?;
        self.changed.entry(key).or_insert(true);
        Some(value)
    }

    /// The same, and a new entry if there is none.
    pub(crate) fn edit_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.changed.entry(key).or_insert(self.entries.contains_key(&key));
        self.entries.entry(key).or_default()
    }

    pub(crate) fn keys_where(&self, test: impl Fn(&K, &V) -> bool) -> Vec<K> {
        self.entries.iter().filter(|(key, value)| test(key, value)).map(|(key, _)| *key).collect()
    }

    pub(crate) fn edit_where(&mut self, test: impl Fn(&V) -> bool, mut edit: impl FnMut(&mut V)) {
        for key in self.keys_where(|_, value| test(value)) {
            edit(self.edit(key).expect("the key was just listed"));
        }
    }

    pub(crate) fn remove_where(&mut self, test: impl Fn(&K, &V) -> bool) {
        for key in self.keys_where(test) {
            self.remove(key);
        }
    }

    /// Every entry, or only those that have changed, with `None` for one that is gone.
    pub(crate) fn list(&self, only_changes: bool) -> Vec<(K, Option<&V>)> {
        if only_changes {
            self.changed.keys().map(|key| (*key, self.entries.get(key))).collect()
        } else {
            self.entries.iter().map(|(key, value)| (*key, Some(value))).collect()
        }
    }

    pub(crate) fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    pub(crate) fn mark_saved(&mut self) {
        self.changed.clear();
    }
}
