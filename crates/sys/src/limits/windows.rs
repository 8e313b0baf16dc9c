//! A process has no such limits of its own here.

use super::Limit;

pub fn get(_: Limit) -> Option<u64> {
    None
}

pub fn set(_: Limit, _bytes: u64) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
