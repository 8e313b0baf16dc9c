//! Generates `docs/rules.md` from the rules' pages, and keeps it and `docs/coverage.md` up to date.

use super::{EXAMPLES_ASSUME, markdown};
use clwhy_supervisor::policy::pages_by_name;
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
        let (name, summary) = (page.name, page.summary().replace('|', "\\|"));
        text += &format!("| [{name}](#{name}) | {summary} |\n");
    }
    for page in pages {
        text += &format!("\n## {}\n\n{}", page.name, markdown(page));
    }
    text
}

/// Fails unless the page in `docs` has this text.
fn keep(name: &str, text: &str) {
    let path = format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if env::var_os(REWRITE).is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|saved| saved == text),
        "docs/{name} is stale; run `{REWRITE}=1 cargo test -p clwhy rule_reference`"
    );
}

#[test]
fn the_rule_reference_says_what_the_pages_say() {
    keep("rules.md", &reference());
}

#[test]
fn the_coverage_beside_the_rule_reference_says_what_the_conditions_say() {
    keep("coverage.md", &super::coverage::page(REWRITE));
}
