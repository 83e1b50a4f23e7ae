//! Whether a call may go ahead, on each kind of terms.

use std::sync::Arc;

use everthread_app::{Approval, Mode, Permissions};
use everthread_core::{
    hook::ConsentRequest,
    interrupt::{Answer, Choice, Decider, Decision, Rule, RuleKey, Subject, Topic},
    json::Object,
    time::Micros,
};
use everthread_tools::{Ruling, Terms, is_allowed_unattended};

use crate::rules::{command, permissions};

fn refund(args: &str) -> Subject {
    Subject::Tool { name: "refund".into(), args_preview: args.into() }
}

fn approval(by: &[&str]) -> Approval {
    Approval { by: by.iter().map(|&role| role.into()).collect(), ..Approval::default() }
}

fn consent(subject: Subject, args: Option<Object>, as_approver: bool) -> [Arc<Decision>; 1] {
    let answer = Answer { args, ..Answer::new("i".into(), Choice::Once) };
    [Arc::new(Decision {
        call: "c".into(),
        topic: Topic::Consent(subject),
        by_operator: false,
        answer,
        by: Decider::User("u".into()),
        at: Micros(0),
        as_approver,
        roles: Vec::new(),
    })]
}

#[test]
fn an_allow_rule_covers_neither_an_approvers_call_nor_a_repeat() {
    let (allowing, owners, staffs) =
        (permissions(RuleKey::Tool, &["refund"], &[]), approval(&[]), approval(&["staff"]));
    let saved = [Rule { key: RuleKey::Tool, pattern: "refund".into() }];
    for (terms, expected) in [
        (Terms::Approval(&owners), Ruling::Allow),
        (Terms::Approval(&staffs), Ruling::Ask),
        (Terms::Repeat(Some(&owners)), Ruling::Ask),
    ] {
        assert_eq!(terms.ruling(&allowing, &[], &refund(""), &[]), expected);
        assert_eq!(terms.ruling(&Permissions::default(), &saved, &refund(""), &[]), expected);
    }
    let unattended = Permissions { mode: Mode::NonInteractive, ..allowing };
    assert_eq!(Terms::Approval(&staffs).ruling(&unattended, &[], &refund(""), &[]), Ruling::FailClosed);
}

#[test]
fn a_hooks_question_is_answered_by_no_rule_and_no_mode() {
    let request = ConsentRequest { message: "Sure?".into(), by: Vec::new() };
    let (terms, saved) = (Terms::Asked(&request, None), [Rule { key: RuleKey::Tool, pattern: "refund".into() }]);
    for (mode, expected) in
        [(Mode::Interactive, Ruling::Ask), (Mode::Bypass, Ruling::Ask), (Mode::NonInteractive, Ruling::FailClosed)]
    {
        let allowing = Permissions { mode, ..permissions(RuleKey::Tool, &["refund"], &[]) };
        assert_eq!(terms.ruling(&allowing, &saved, &refund(""), &[]), expected);
        assert_eq!(terms.ruling(&allowing, &[], &refund(""), &consent(refund(""), None, false)), Ruling::Allow);
    }
}

#[test]
fn nobody_answers_for_another_role() {
    let [by_approver] = consent(refund(""), None, true);
    let by_legal = [Arc::new(Decision { roles: vec!["legal".into()], ..Decision::clone(&by_approver) })];
    let ruling = |terms: Terms<'_>| terms.ruling(&Permissions::default(), &[], &refund(""), &by_legal);
    let asked =
        |by: &[&str]| ruling(Terms::Asked(&ConsentRequest { message: "Sure?".into(), by: approval(by).by }, None));
    assert_eq!([asked(&["legal"]), asked(&["staff"]), asked(&[])], [Ruling::Allow, Ruling::Ask, Ruling::Ask]);
    assert_eq!(ruling(Terms::Approval(&approval(&["staff"]))), Ruling::Ask);
    assert_eq!(ruling(Terms::Approval(&approval(&["staff", "legal"]))), Ruling::Allow);
}

#[test]
fn a_deny_rule_outweighs_any_consent() {
    let denying = permissions(RuleKey::Tool, &[], &["refund"]);
    for terms in [Terms::Free, Terms::Ruled, Terms::Approval(&approval(&["staff"]))] {
        assert_eq!(terms.ruling(&denying, &[], &refund(""), &consent(refund(""), None, true)), Ruling::Deny);
    }
}

#[test]
fn consent_covers_what_was_asked_or_edited_and_the_owner_cannot_stand_in_for_an_approver() {
    let (owners, staffs, edit) = (approval(&[]), approval(&["staff"]), Some(Object::new()));
    for (approval, given, expected) in [
        (&owners, consent(refund("100"), None, false), Ruling::Allow),
        (&owners, consent(refund("1"), None, false), Ruling::Ask),
        (&owners, consent(refund("1"), edit.clone(), false), Ruling::Allow),
        (&staffs, consent(refund("1"), edit.clone(), false), Ruling::Ask),
        (&staffs, consent(refund("1"), edit, true), Ruling::Allow),
    ] {
        assert_eq!(Terms::Approval(approval).ruling(&Permissions::default(), &[], &refund("100"), &given), expected);
    }
}

#[test]
fn with_nobody_to_ask_each_subject_needs_an_allow_rule() {
    let allowing = permissions(RuleKey::Bash, &["ls"], &[]);
    assert!(is_allowed_unattended(&allowing, "runBash", &[command("ls")]));
    assert!(!is_allowed_unattended(&allowing, "runBash", &[command("ls"), command("rm a")]));
    assert!(!is_allowed_unattended(&permissions(RuleKey::Tool, &[], &["refund"]), "refund", &[]));
}
