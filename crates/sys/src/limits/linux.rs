use super::Limit;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

fn resource(limit: Limit) -> Resource {
    match limit {
        Limit::AddressSpace => Resource::As,
        Limit::CoreDump => Resource::Core,
        Limit::FileSize => Resource::Fsize,
        Limit::Stack => Resource::Stack,
    }
}

/// In bytes. None if there is no limit.
pub fn get(limit: Limit) -> Option<u64> {
    getrlimit(resource(limit)).current
}

/// Sets the soft limit, as far as the hard one allows.
pub fn set(limit: Limit, bytes: u64) -> std::io::Result<()> {
    let maximum = getrlimit(resource(limit)).maximum;
    let current = Some(bytes.min(maximum.unwrap_or(u64::MAX)));
    Ok(setrlimit(resource(limit), Rlimit { current, maximum })?)
}
