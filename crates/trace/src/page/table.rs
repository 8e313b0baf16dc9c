//! Values that the page stores once, and refers to by index.

use rustc_hash::FxHashMap;
use std::borrow::Borrow;
use std::hash::Hash;

pub struct Table<T>(FxHashMap<T, u32>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Eq + Hash> Table<T> {
    pub fn find<Key: Eq + Hash + ?Sized>(&self, key: &Key) -> Option<u32>
    where
        T: Borrow<Key>,
    {
        self.0.get(key).copied()
    }

    /// Adds it if it is new.
    pub fn index<Key: Eq + Hash + ToOwned<Owned = T> + ?Sized>(&mut self, key: &Key) -> u32
    where
        T: Borrow<Key>,
    {
        self.find(key).unwrap_or_else(|| {
            let index = self.0.len() as u32;
            self.0.insert(key.to_owned(), index);
            index
        })
    }

    pub fn in_order(&self) -> Vec<&T> {
        let mut entries = Vec::from_iter(&self.0);
        entries.sort_by_key(|it| it.1);
        entries.into_iter().map(|it| it.0).collect()
    }
}
