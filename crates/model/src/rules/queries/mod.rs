//! The `clGet*Info` calls.

pub mod query_name;
pub mod query_size;
pub mod query_unavailable;
pub mod sub_group_input;

/// A query's name, or its number.
fn spell(name: u32) -> String {
    use clwhy_api::constants::{GL_CONTEXT_QUERIES, GL_TEXTURE_QUERIES, SUB_GROUP_QUERIES};
    let families = [&SUB_GROUP_QUERIES, &GL_TEXTURE_QUERIES, &GL_CONTEXT_QUERIES];
    let known = families.iter().find_map(|family| family.name(name.into()));
    known.map_or_else(
        || clwhy_api::spell_argument(clwhy_api::param::Meaning::QueryName, name.into()),
        str::to_owned,
    )
}
