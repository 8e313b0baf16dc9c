//! Generates `docs/rules.md` from the rules' pages.

use super::EXAMPLES_ASSUME;
use super::answer::{Rule, pages_by_name};
use std::{env, fs};

const REWRITE: &str = "CLWHY_REWRITE_DOCS";

fn reference() -> String {
    let pages = pages_by_name();
    let mut text = format!(
        "# Rules\n\n\
         <!-- Generated from the rules' pages: {REWRITE}=1 cargo test -p clwhy rule_reference -->\n\n\
         Each finding names one of these rules, and `clwhy explain RULE` prints the same text. \
         {EXAMPLES_ASSUME}\n\n| Rule | Finds |\n|---|---|\n"
    );
    for page in &pages {
        text += &format!(
            "| [{0}](#{0}) | {1} |\n",
            page.name,
            page.summary().replace('|', "\\|")
        );
    }
    for page in pages {
        text += &section(&page.into());
    }
    text
}

fn section(rule: &Rule) -> String {
    let mut text = format!("\n## {}\n\n{}\n", rule.name, rule.text);
    let codes = rule
        .statuses
        .iter()
        .map(|code| format!("`{}`", code.status));
    let calls = rule.calls.iter().map(|call| format!("`{call}`"));
    for (label, items) in [
        ("Codes", Vec::from_iter(codes)),
        ("Calls", Vec::from_iter(calls)),
    ] {
        if !items.is_empty() {
            text += &format!("\n{label}: {}\n", items.join(", "));
        }
    }
    if let Some(example) = &rule.example {
        let (setup, wrong, right) = (&example.setup, &example.wrong, &example.right);
        let code = format!("{setup}\n\n// Wrong\n{wrong}\n\n// Right\n{right}");
        text += &format!("\n```c\n{}\n```\n", code.trim());
    }
    text
}

#[test]
fn the_rule_reference_says_what_the_pages_say() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md");
    if env::var_os(REWRITE).is_some() {
        fs::write(path, reference()).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|saved| saved == reference()),
        "docs/rules.md is stale; run `{REWRITE}=1 cargo test -p clwhy rule_reference`"
    );
}
