//! Faults that any call can have.

pub mod bad_pointer;
pub mod follows;
pub mod invalid_constant;
pub mod list_count;
pub mod negative_size;
pub mod property_list;
pub mod unexplained_error;
pub mod unsupported_feature;
pub mod zero_size;
