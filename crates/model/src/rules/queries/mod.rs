//! The `clGet*Info` calls.

pub mod query_name;
pub mod query_size;
pub mod query_unavailable;

/// A query's name, or its number.
fn spell(name: u32) -> String {
    clwhy_api::param::Meaning::QueryName.spell(name.into())
}
