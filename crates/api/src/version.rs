//! OpenCL versions, and where a call or a query comes from.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// Reads the answer to a version query, such as `OpenCL 3.0 CUDA` or `OpenCL C 1.2`.
    pub fn parse(answer: &str) -> Option<Self> {
        answer.split_whitespace().find_map(|word| {
            let (major, minor) = word.split_once('.')?;
            Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The version or the extension that brought a call or a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Core(Version),
    Extension(&'static str),
}

impl Origin {
    pub(crate) const fn from_table(text: &'static str) -> Self {
        match *text.as_bytes() {
            [major, b'.', minor] => Self::Core(Version::new(major - b'0', minor - b'0')),
            _ => Self::Extension(text),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(version) => write!(f, "OpenCL {version}"),
            Self::Extension(name) => write!(f, "the extension {name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_the_first_dotted_pair_of_an_answer() {
        let parsed = Version::parse("OpenCL 3.0 CUDA 12.4");
        assert_eq!(parsed, Some(Version::new(3, 0)));
        assert_eq!(Version::parse("OpenCL C 1.2 "), Some(Version::new(1, 2)));
        assert_eq!(Version::parse("OpenCL"), None);
    }
}
