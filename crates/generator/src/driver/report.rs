//! The parts of clwhy's JSON report that are judged.

use std::fmt;

use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct Report {
    findings: Vec<Finding>,
    kernel_checks: Option<KernelChecks>,
}

#[derive(Clone, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: String,
    message: String,
    kernel: Option<InKernel>,
}

#[derive(Clone, Deserialize)]
struct InKernel {
    name: Option<String>,
    line: Option<usize>,
}

#[derive(Deserialize)]
struct KernelChecks {
    kernels: Vec<KernelCheck>,
}

#[derive(Clone, Deserialize)]
pub struct KernelCheck {
    name: String,
    pub checked: bool,
    #[serde(default)]
    pub omissions: Vec<Omission>,
}

#[derive(Clone, Deserialize)]
pub struct Omission {
    pub reason: String,
}

impl Report {
    /// A finding that names no kernel counts against all.
    pub fn findings_of(&self, kernel: &str) -> Vec<Finding> {
        let concerns = |finding: &&Finding| finding.kernel_name().is_none_or(|name| name == kernel);
        self.findings.iter().filter(concerns).cloned().collect()
    }

    pub fn check_of(&self, kernel: &str) -> Option<KernelCheck> {
        let kernels = &self.kernel_checks.as_ref()?.kernels;
        kernels.iter().find(|it| it.name == kernel).cloned()
    }
}

impl Finding {
    fn kernel_name(&self) -> Option<&str> {
        let is_kernel = |word: &&str| word.starts_with("correct_") || word.starts_with("faulty_");
        let name = self.kernel.as_ref().and_then(|place| place.name.as_deref());
        name.or_else(|| self.message.split('`').find(is_kernel))
    }

    pub fn line(&self) -> Option<usize> {
        self.kernel.as_ref()?.line
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line().map(|line| format!(" in line {line}"));
        let line = line.unwrap_or_default();
        write!(f, "{}{line}: {}", self.rule, self.message)
    }
}
