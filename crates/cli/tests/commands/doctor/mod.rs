//! Breaks an installation in a scratch folder and runs the doctor on it.

mod drivers;
mod installation;

use clwhy_report::{Finding, Report, Severity};
use std::process::Command;

pub struct Visit {
    /// What it printed, with the scratch folder as `/scratch`.
    pub text: String,
    pub findings: Vec<Finding>,
    pub status: Option<i32>,
}

/// `setup` is a script that may use `fixtures/doctor/prelude.sh` and set the doctor's `options`.
pub fn doctor(setup: &str) -> Visit {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "source \"$fixtures/prelude.sh\"\n{setup}\nexec \"$0\" doctor --json report.json $options"
    );
    let output = Command::new("bash")
        .args(["-c", &script, env!("CARGO_BIN_EXE_clwhy")])
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env(
            "fixtures",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/doctor"),
        )
        .current_dir(&folder)
        .output()
        .unwrap();
    let scratch = folder.path().canonicalize().unwrap();
    let general = |bytes: &[u8]| {
        String::from_utf8_lossy(bytes).replace(scratch.to_str().unwrap(), "/scratch")
    };
    assert_eq!(
        general(&output.stderr),
        "",
        "the setup or the doctor complained"
    );
    let json = general(&std::fs::read(scratch.join("report.json")).unwrap());
    let mut findings = serde_json::from_str::<Report>(&json).unwrap().findings;
    // The machine that runs the tests may have a GPU or a second loader of its own.
    let is_the_machines =
        |f: &Finding| ["gpu-without-driver", "driver-unregistered"].contains(&&*f.rule);
    findings.retain(|finding| !is_the_machines(finding));
    Visit {
        text: general(&output.stdout),
        findings,
        status: output.status.code(),
    }
}

impl Visit {
    pub fn alarms(&self) -> Vec<&Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.severity > Severity::Note)
            .collect()
    }

    #[track_caller]
    pub fn is_healthy(&self) {
        assert!(
            self.alarms().is_empty() && self.status == Some(0),
            "{}",
            self.text
        );
    }

    /// Asserts that there is one error or warning, headed like `error[rule]`, and that it says `facts`.
    #[track_caller]
    pub fn finds(&self, heading: &str, facts: &[&str]) {
        println!("{}", self.text);
        let [finding] = self.alarms()[..] else {
            panic!("not exactly one error or warning");
        };
        assert_eq!(
            format!("{:?}[{}]", finding.severity, finding.rule).to_lowercase(),
            heading
        );
        assert_eq!(
            self.status,
            Some(i32::from(finding.severity == Severity::Error))
        );
        let help = finding.help.as_deref().expect("a finding says what to do");
        let said = format!("{}\n{}\n{help}", finding.message, finding.notes.join("\n"));
        for fact in facts {
            assert!(said.contains(fact), "it does not say {fact:?}");
        }
    }
}
