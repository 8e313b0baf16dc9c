//! Brings C++ for OpenCL into a form that has the tree of OpenCL C.
//!
//! The text stays C++, and means the same. [`loops`] spells out each loop over a range. Then, from
//! clang's tree, [`lower`] gives each function that a kernel can call a copy with a name of its own,
//! one for each instance of a template. In those copies every call is by name, and every reference
//! is used through its address. Clang reads the result again, and the converter makes pointers of
//! the references.
//!
//! Constructors and some other code get no copy. They run as they are written, and [`reach`] tells
//! what that leaves unchecked.

mod declarations;
pub mod expressions;
pub mod loops;
pub mod lower;
pub mod reach;

pub use declarations::{Declarations, Definition};

/// How the name of a function's copy begins.
pub const COPY: &str = "clwhy_copy";
