use super::*;
use clwhy_api::{CallId, Status};
use clwhy_channel::{PlacedStack, ScriptFrame};
use clwhy_model::Diagnosis;

const PROCESS: ProcessId = ProcessId(1);

fn draft(class: FaultClass, line: u32) -> Draft {
    let script = vec![ScriptFrame {
        function: "main".into(),
        file: "/a.py".into(),
        line,
    }];
    Draft {
        rule: "rule".into(),
        key: 0,
        call: Some(CallId::clFinish),
        class,
        diagnosis: Diagnosis::new("fails"),
        follows: None,
        stack: PlacedStack {
            native: Vec::new(),
            script,
        },
        related_stacks: Vec::new(),
    }
}

fn answer(id: u64, status: i32) -> Answer {
    Answer {
        status: Some(Status(status)),
        refused: status != 0,
        ..Answer::accepted(FindingId(id))
    }
}

fn enter(triage: &mut Triage, process: ProcessId, id: u64, draft: Draft, status: i32) {
    triage.open((process, FindingId(id)), draft);
    triage.answer(process, answer(id, status));
}

#[test]
fn what_the_driver_accepts_is_a_warning_until_it_refuses() {
    let mut triage = Triage::default();
    enter(&mut triage, PROCESS, 0, draft(FaultClass::Forbidden, 1), 0);
    assert_eq!(triage.findings[0].severity, Severity::Warning);
    assert_eq!(triage.findings[0].notes.len(), 1);
    triage.answer(PROCESS, answer(0, -30));
    let finding = &triage.findings[0];
    assert_eq!(finding.severity, Severity::Error);
    assert_eq!(finding.status, Some(Status(-30)));
    assert!(finding.notes.is_empty());
}

#[test]
fn a_suspected_fault_stays_out_of_the_report_unless_the_program_crashes() {
    let mut triage = Triage::default();
    enter(&mut triage, PROCESS, 0, draft(FaultClass::Suspect, 1), 0);
    assert!(triage.findings.is_empty());
    let key = (PROCESS, FindingId(0));
    assert_eq!(triage.weigh(key, Fate::Crashed), Some(0));
}

#[test]
fn one_line_in_many_processes_is_one_finding_with_the_sum_of_their_counts() {
    let mut triage = Triage::default();
    for process in [PROCESS, ProcessId(2)] {
        enter(&mut triage, process, 0, draft(FaultClass::Wrong, 1), -30);
        triage.close(process, |_| 50);
    }
    let counts = Vec::from_iter(triage.findings.iter().map(|it| it.count));
    assert_eq!(counts, [100]);
}

#[test]
fn a_note_becomes_an_error_when_more_than_cleaning_up_follows_from_it() {
    let mut triage = Triage::default();
    enter(&mut triage, PROCESS, 0, draft(FaultClass::Harmless, 1), -1);
    for (id, is_cleanup, expected) in [(1, true, Severity::Note), (2, false, Severity::Error)] {
        let mut follower = draft(FaultClass::Wrong, id as u32);
        follower.follows = Some((FindingId(0), is_cleanup));
        enter(&mut triage, PROCESS, id, follower, -33);
        assert_eq!(triage.findings[0].severity, expected);
    }
    assert_eq!(triage.findings.len(), 1);
    assert_eq!(triage.findings[0].followers.len(), 2);
}
