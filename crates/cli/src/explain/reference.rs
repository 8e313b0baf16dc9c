//! Generates `docs/rules.md` from the rules' pages.

use super::{EXAMPLES_ASSUME, markdown, pages_by_name};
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
        text += &format!("\n## {}\n\n{}", page.name, markdown(page));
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
