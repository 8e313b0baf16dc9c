//! `clwhy devices`.

mod dumps;
mod files;
mod live;
