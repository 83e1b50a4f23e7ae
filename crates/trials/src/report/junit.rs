//! The XML that CI services read.

use everthread_app::cases::Case;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::text::{describe, place};
use crate::{
    Result,
    outcome::{Outcome, Verdict},
};

/// Each file is a suite. `results` are in the order of the cases.
pub fn junit(results: &[(&Case, Outcome)]) -> Result<String> {
    let mut report = Report::new("everthread test");
    for (file, of_file) in &results.iter().chunk_by(|(case, _)| case.file.display().to_string()) {
        let mut suite = TestSuite::new(&file);
        for (case, outcome) in of_file {
            let mut test = TestCase::new(&case.name, status(case, outcome));
            test.set_classname(&file).set_time(outcome.time);
            test.extra.extend([("file".into(), (&file).into()), ("line".into(), case.line.to_string().into())]);
            suite.add_test_case(test);
        }
        report.add_test_suite(suite);
    }
    // XML has no way to write these two, and the library removes only the control characters.
    Ok(report.to_string()?.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn status(case: &Case, outcome: &Outcome) -> TestCaseStatus {
    let Some(first) = outcome.findings.first() else { return TestCaseStatus::success() };
    let kind = if outcome.verdict() == Verdict::Failed { NonSuccessKind::Failure } else { NonSuccessKind::Error };
    let mut status = TestCaseStatus::non_success(kind);
    status
        .set_message(format!("{}: {}", place(case, first.line), first.message))
        .set_description(describe(case, outcome));
    status
}
