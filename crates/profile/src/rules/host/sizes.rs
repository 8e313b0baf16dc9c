//! The sizes of the transfers or buffers of one line.

use std::fmt;

#[derive(Default)]
pub struct Sizes {
    pub count: u64,
    pub sum: u64,
    latest: u64,
    vary: bool,
}

impl Sizes {
    pub fn add(&mut self, bytes: u64) {
        self.vary |= self.count > 0 && bytes != self.latest;
        (self.count, self.sum, self.latest) =
            (self.count + 1, self.sum.saturating_add(bytes), bytes);
    }

    pub fn mean(&self) -> u64 {
        self.sum / self.count.max(1)
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&clwhy_model::bytes(self.mean()))?;
        f.write_str(if self.vary { " on average" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_of_different_sizes_is_called_one() {
        let mut sizes = Sizes::default();
        let spelt = [8, 8, 2].map(|it| {
            sizes.add(it);
            sizes.to_string()
        });
        assert_eq!(spelt, ["8 bytes", "8 bytes", "6 bytes on average"]);
    }
}
