//! Build options, and a compiler's log with the source that it is about. A zero byte parts the two.
#![no_main]

// The model keeps these readers to itself.
#[path = "../../crates/model/src/build/mod.rs"]
#[allow(dead_code, unused_imports)]
mod build;

use build::log::CompilerLog;
use build::options::OptionText;
use clwhy_launch::program::Translation;
use clwhy_model::{Diagnosis, Excerpt};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    let [text, source] = [parts.next(), parts.next()].map(Option::unwrap_or_default);
    let translation = Translation {
        source: source.into(),
        ..Translation::default()
    };
    let log = CompilerLog::new(String::from_utf8_lossy(text).into(), Some(&translation));
    let mut diagnosis = log.show(Diagnosis::new("fails"));

    let options = OptionText::parse(text);
    let values = options.values("-D").into_iter().take(2);
    (diagnosis.excerpts).extend(values.map(|it| options.excerpt(it.range, it.text)));
    clwhy_fuzz::show::diagnosis(diagnosis);
});
