//! Reads a kernel for what may make one of its launches slow.

use crate::instrument::experiments;
use crate::stand_in::with_answers;
use crate::{Error, FrontEnd};
use clwhy_launch::Launch;
use clwhy_launch::experiment::Examination;
use clwhy_launch::program::Translation;

pub fn examine(
    front_end: &FrontEnd,
    translation: &Translation,
    launch: &Launch,
) -> Result<Examination, Error> {
    with_answers(front_end, translation, |it| {
        experiments(front_end, it, launch)
    })
}
