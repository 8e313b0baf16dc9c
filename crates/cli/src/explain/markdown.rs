//! A rule's page as Markdown, for the rule reference and for SARIF.

use super::answer::RuleText;
use clwhy_model::Page;
use itertools::Itertools;

pub fn markdown(page: &'static Page) -> String {
    let rule = RuleText::from(page);
    let mut text = format!("{}\n", rule.text);
    let codes = rule.statuses.iter().map(|it| it.status).join("`, `");
    for (label, items) in [("Codes", codes), ("Calls", rule.calls.join("`, `"))] {
        if !items.is_empty() {
            text += &format!("\n{label}: `{items}`\n");
        }
    }
    if let Some(example) = &rule.example {
        let (setup, wrong, right) = (&example.setup, &example.wrong, &example.right);
        let code = format!("{setup}\n\n// Wrong\n{wrong}\n\n// Right\n{right}");
        text += &format!("\n```c\n{}\n```\n", code.trim());
    }
    text
}
