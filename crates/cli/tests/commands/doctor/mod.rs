//! Breaks an installation in a scratch folder and runs the doctor on it.

mod drivers;
mod installation;

use crate::harness::*;
use clwhy_report::{Finding, Report, Severity};

pub struct Visit {
    /// What it printed, with the scratch folder as `/scratch`.
    pub text: String,
    pub findings: Vec<Finding>,
    pub status: i32,
}

/// `setup` is a script that may use `fixtures/doctor/prelude.sh` and set the doctor's `options`.
pub fn doctor(setup: &str) -> Visit {
    let bench = Bench::new();
    let script = format!(
        "source \"$fixtures/prelude.sh\"\n{setup}\nexec \"$0\" doctor --json report.json $options"
    );
    let mut shell = bench.shell(&script);
    shell
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    shell.env("fixtures", fixture("doctor"));
    let output = shell.env("headers", HEADERS).outcome();
    let scratch = bench.path("").canonicalize().unwrap();
    let general = |text: &str| text.replace(scratch.to_str().unwrap(), "/scratch");
    assert_eq!(output.stderr, "", "the setup or the doctor complained");
    let json = general(&bench.read("report.json"));
    let mut findings = serde_json::from_str::<Report>(&json).unwrap().findings;
    // The machine that runs the tests may have a GPU or a second loader of its own.
    let is_the_machines =
        |f: &Finding| ["gpu-without-driver", "driver-unregistered"].contains(&&*f.rule);
    findings.retain(|finding| !is_the_machines(finding));
    Visit {
        text: general(&output.stdout),
        findings,
        status: output.status,
    }
}

impl Visit {
    pub fn alarms(&self) -> Vec<&Finding> {
        let findings = self.findings.iter();
        findings.filter(|it| it.severity > Severity::Note).collect()
    }

    #[track_caller]
    pub fn is_healthy(&self) {
        let is_healthy = self.alarms().is_empty() && self.status == 0;
        assert!(is_healthy, "{}", self.text);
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
        assert_eq!(self.status, i32::from(finding.severity == Severity::Error));
        let said = [&finding.message, &finding.notes(), finding.help()].join("\n");
        said.has_all(facts);
    }
}
