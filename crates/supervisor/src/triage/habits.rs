//! What a binding does of its own accord, and so is not held against its user.

use crate::symbols;
use clwhy_channel::Draft;
use clwhy_model::binding::{Habit, Sign, Traits};
use clwhy_model::rules::programs::kernel_name;
use clwhy_model::{FaultClass, paths};

fn habit_behind(draft: &Draft) -> Option<&'static Habit> {
    let mut modules = draft.stack.native.iter();
    let binding = modules.find_map(|(module, _)| Traits::of_module(module))?;
    let frames = draft.stack.script.iter();
    let own = Vec::from_iter(frames.take_while(|it| symbols::is_script_of(binding, &it.file)));
    let shows = |habit: &&Habit| match habit.sign {
        Sign::Always => true,
        Sign::Indirect => own.len() > 1,
        Sign::Function(name) => own.iter().any(|it| it.function == name),
        Sign::Script(end) => own
            .iter()
            .any(|it| paths::comparable(&it.file).ends_with(end)),
        Sign::Kernel(name) => draft.key == kernel_name::key_of(name),
        Sign::NoHelp => {
            draft.class == FaultClass::Harmless
                && !draft
                    .diagnosis
                    .helps_in
                    .iter()
                    .any(|it| Some(it.0) == binding.terms)
        }
    };
    let habits = binding.habits.iter();
    habits.filter(|it| it.rule.name == draft.rule).find(shows)
}

/// None for a draft that is not even worth a note.
pub fn excuse(mut draft: Draft) -> Option<Draft> {
    if let Some(habit) = habit_behind(&draft) {
        let (class, reason) = habit.excuse?;
        draft.class = class;
        draft.diagnosis.notes.push(reason.into());
    }
    Some(draft)
}
