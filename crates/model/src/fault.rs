//! What a rule consists of, and the macros that tie its parts together.

use crate::{ArgumentUse, Diagnosis};
use serde::{Deserialize, Serialize};

/// How the driver's answer bears on a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    /// An error whatever the driver answers.
    Wrong,
    /// An error, but only a warning where this driver accepts it.
    Forbidden,
    /// A warning whatever the driver answers.
    Likely,
    /// An error only if the driver refuses the call or the program crashes.
    Suspect,
    /// A warning only if the call never returns.
    Blocking,
    /// A note, unless other failures follow from it.
    Harmless,
    /// The program may only be asking. A note, unless the program fails and this is its last.
    Question,
}

/// A typed fault. It carries its numbers, and gets its words only when it is shown.
pub trait Rule {
    fn describe(&self) -> Diagnosis;

    fn stance(&self) -> Stance {
        Stance::Forbidden
    }

    /// Tells apart faults of one rule at one site, such as those of two arguments.
    fn key(&self) -> u64 {
        0
    }

    /// Of a suspicion: the kernel arguments that it rests on, for the source to tell about.
    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        Vec::new()
    }

    /// Of a suspicion whose uses have been looked up, as far as they can be. None if the source
    /// clears it, and `Harmless` if the source cannot tell.
    fn verdict(&self) -> Option<Stance> {
        Some(self.stance())
    }
}

/// Declares a rule's `PAGE`. The doc comment is its text.
macro_rules! page {
    (
        $(#[doc = $line:literal])*
        $name:literal, [$($status:ident),*], [$($call:literal),*]
        $(, setup: $setup:literal, wrong: $wrong:literal, right: $right:literal)? $(,)?
    ) => {
        pub static PAGE: $crate::Page = $crate::Page {
            name: $name,
            lines: &[$($line),*],
            statuses: &[$(clwhy_api::status::$status),*],
            calls: &[$($call),*],
            example: page!(@example $($setup, $wrong, $right)?),
        };
    };
    (@example) => { None };
    (@example $setup:literal, $wrong:literal, $right:literal) => {
        Some($crate::Example { setup: $setup, wrong: $wrong, right: $right })
    };
}
pub(crate) use page;

/// Gathers the rules into `Fault` and `PAGES`.
macro_rules! registry {
    ($($subject:ident::$module:ident::$rule:ident,)*) => {
        /// A broken rule.
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        pub enum Fault {
            $($rule(Box<$subject::$module::$rule>),)*
        }

        $(impl From<$subject::$module::$rule> for Fault {
            #[cold]
            fn from(fault: $subject::$module::$rule) -> Self {
                Self::$rule(Box::new(fault))
            }
        })*

        impl Fault {
            fn parts(&self) -> (&'static $crate::Page, &dyn $crate::fault::Rule) {
                match self {
                    $(Self::$rule(fault) => (&$subject::$module::PAGE, &**fault),)*
                }
            }

            pub fn page(&self) -> &'static $crate::Page {
                self.parts().0
            }

            pub fn describe(&self) -> $crate::Diagnosis {
                self.parts().1.describe()
            }

            pub fn stance(&self) -> $crate::Stance {
                self.parts().1.stance()
            }

            pub fn uses(&mut self) -> Vec<&mut $crate::ArgumentUse> {
                match self {
                    $(Self::$rule(fault) => $crate::fault::Rule::uses(&mut **fault),)*
                }
            }

            pub fn verdict(&self) -> Option<$crate::Stance> {
                self.parts().1.verdict()
            }

            /// Faults with the same identity at the same site are one finding.
            pub fn identity(&self) -> (&'static str, u64) {
                (self.page().name, self.parts().1.key())
            }
        }

        pub static PAGES: &[&$crate::Page] = &[$(&$subject::$module::PAGE,)*];
    };
}
pub(crate) use registry;
