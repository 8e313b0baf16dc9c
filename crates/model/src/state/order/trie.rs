//! A map whose copies share all that they have in common: a big-endian Patricia trie.
//!
//! Each command of a long chain knows all before it, and yet takes only a path of nodes for itself.
//! Entries pass through stages and never back, so a node remembers when all below it have.

use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Stage {
    /// It needs no flush.
    Issued = 1,
    MayHaveEnded = 2,
    Ended = 4,
}

pub trait TrieEntry {
    /// From this stage on it may be left out.
    const SPENT: Stage;

    fn key(&self) -> u64;
    fn has_passed(&self, stage: Stage) -> bool;
    /// Of two with the same key.
    fn is_beyond(&self, other: &Self) -> bool;
}

pub struct Trie<T>(Option<Arc<Node<T>>>);

struct Node<T> {
    /// Any key below it.
    key: u64,
    /// The highest bit in which the keys below it differ, or 0.
    bit: u64,
    passed: AtomicU8,
    below: Below<T>,
}

enum Below<T> {
    Entry(T),
    Halves([Arc<Node<T>>; 2]),
}

fn top_bit(word: u64) -> u64 {
    word.checked_ilog2().map_or(0, |it| 1 << it)
}

impl<T: TrieEntry> Node<T> {
    fn new(key: u64, bit: u64, below: Below<T>) -> Arc<Self> {
        let passed = AtomicU8::new(0);
        Arc::new(Self {
            key,
            bit,
            passed,
            below,
        })
    }

    fn has_passed(&self, stage: Stage) -> bool {
        match &self.below {
            Below::Entry(entry) => entry.has_passed(stage),
            _ if self.passed.load(Relaxed) & stage as u8 != 0 => true,
            Below::Halves(halves) => {
                let has_passed = halves.iter().all(|it| it.has_passed(stage));
                if has_passed {
                    self.passed.fetch_or(stage as u8, Relaxed);
                }
                has_passed
            }
        }
    }

    fn side(&self, key: u64) -> usize {
        usize::from(key & self.bit != 0)
    }

    /// Their keys must differ in a higher bit than those within either.
    fn join(a: Arc<Self>, b: Arc<Self>) -> Arc<Self> {
        if a.has_passed(T::SPENT) {
            return b;
        }
        if b.has_passed(T::SPENT) {
            return a;
        }
        let (key, bit) = (a.key, top_bit(a.key ^ b.key));
        let halves = if key & bit == 0 { [a, b] } else { [b, a] };
        Self::new(key, bit, Below::Halves(halves))
    }

    /// Where either would do it takes `new`, which later tries are likelier to share.
    fn union(old: &Arc<Self>, new: &Arc<Self>) -> Arc<Self> {
        if Arc::ptr_eq(old, new) {
            return new.clone();
        }
        if top_bit(old.key ^ new.key) > old.bit.max(new.bit) {
            return Self::join(old.clone(), new.clone());
        }
        let halves = match (&old.below, &new.below) {
            (Below::Entry(a), Below::Entry(b)) => {
                return if a.is_beyond(b) { old } else { new }.clone();
            }
            (Below::Halves(a), Below::Halves(b)) if old.bit == new.bit => {
                [0, 1].map(|side| Self::union(&a[side], &b[side]))
            }
            (Below::Halves(a), _) if old.bit > new.bit => {
                let (mut halves, side) = (a.clone(), old.side(new.key));
                halves[side] = Self::union(&a[side], new);
                halves
            }
            (_, Below::Halves(b)) => {
                let (mut halves, side) = (b.clone(), new.side(old.key));
                halves[side] = Self::union(old, &b[side]);
                halves
            }
            (Below::Halves(_), Below::Entry(_)) => unreachable!("halves have a bit"),
        };
        let has_them = |node: &&Arc<Self>| matches!(&node.below, Below::Halves(own) if own.iter().zip(&halves).all(|(a, b)| Arc::ptr_eq(a, b)));
        match [new, old].into_iter().find(has_them) {
            Some(same) => same.clone(),
            None => {
                let [low, high] = halves;
                Self::join(low, high)
            }
        }
    }

    /// The key must be there.
    fn without(&self, key: u64) -> Option<Arc<Self>> {
        let Below::Halves(halves) = &self.below else {
            return None;
        };
        let (side, other) = (self.side(key), halves[1 - self.side(key)].clone());
        Some(match halves[side].without(key) {
            Some(rest) => Self::join(rest, other),
            None => other,
        })
    }
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Trie<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: TrieEntry> Trie<T> {
    pub fn of(entry: T) -> Self {
        Self(Some(Node::new(entry.key(), 0, Below::Entry(entry))))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: u64) -> Option<&T> {
        let mut node = self.0.as_ref()?;
        loop {
            match &node.below {
                Below::Entry(entry) => return (node.key == key).then_some(entry),
                Below::Halves(halves) => node = &halves[node.side(key)],
            }
        }
    }

    pub fn remove(&mut self, key: u64) {
        if self.get(key).is_some() {
            self.0 = self.0.as_ref().and_then(|it| it.without(key));
        }
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if let Some(new) = &other.0 {
            let union = self.0.as_ref().map(|old| Node::union(old, new));
            self.0 = union.or_else(|| Some(new.clone()));
        }
        self.0.take_if(|it| it.has_passed(T::SPENT));
    }

    #[inline]
    pub fn has_passed(&self, stage: Stage) -> bool {
        self.0.as_ref().is_none_or(|it| it.has_passed(stage))
    }

    /// The entries that have not passed this stage, in the order of their keys.
    pub fn before(&self, stage: Stage) -> impl Iterator<Item = &T> {
        let mut ahead: SmallVec<[&Node<T>; 8]> = self.0.as_deref().into_iter().collect();
        std::iter::from_fn(move || {
            loop {
                let node = ahead.pop()?;
                match &node.below {
                    _ if node.has_passed(stage) => {}
                    Below::Entry(entry) => return Some(entry),
                    Below::Halves([low, high]) => ahead.extend([&**high, &**low]),
                }
            }
        })
    }
}
