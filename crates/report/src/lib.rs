//! What clwhy tells its users, as data: the stored forms and their renderers.
//!
//! Nothing here knows how a finding was found.

mod finding;

pub use finding::{
    Cause, Excerpt, Finding, Follower, Frame, KernelPlace, Mark, RecentCall, Related, Report,
    Severity,
};
