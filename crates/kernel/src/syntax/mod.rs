//! What the text of OpenCL C and of its build options tells, without running a compiler.

pub mod builtins;
pub mod certainty;
pub mod declarations;
pub mod lexer;
pub mod markers;
pub mod options;
pub mod outline;
pub mod parameter;
pub mod renumbering;
pub mod vendor;
