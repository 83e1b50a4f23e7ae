use everthread_core::{
    ledger::{Allowance, Budget, Cost, Per, Period, Price, Spending, Tally},
    message::Usage,
    time::Micros,
};

use crate::owners::user;

const PRICE: Price = Price { input: 2.0, output: 10.0, cache_read: 0.5, cache_write: 4.0 };

fn budget(per: Per, period: Period, id: Option<&str>, tokens: u64) -> Budget {
    Budget { per, period, allowance: Allowance::Tokens(tokens), id: id.map(Into::into), tenant: None }
}

#[test]
fn each_token_is_priced_once() {
    let usage =
        Usage { input: 6_000_000, cache_read: 2_000_000, cache_write: 1_000_000, output: 2_000_000, reasoning: 9 };
    assert_eq!(PRICE.of(&usage), Cost(6.0 + 1.0 + 4.0 + 20.0));
    assert_eq!(PRICE.of(&Usage { input: 1, cache_read: 2_000_000, ..Usage::default() }), Cost(1.0));
}

#[test]
fn a_tally_is_bounded_and_has_a_cost_only_with_a_price() {
    let absurd = Usage { input: u64::MAX, ..Usage::default() };
    let tally = Tally::estimated(absurd, None);
    assert_eq!((tally.usage.input, tally.estimated, tally.cost), (u32::MAX.into(), u32::MAX.into(), None));
}

#[test]
fn a_budget_that_names_its_holder_replaces_the_general_one_of_its_kind() {
    let budgets = [
        budget(Per::App, Period::Month, None, 1),
        budget(Per::Tenant, Period::Month, None, 2),
        budget(Per::Tenant, Period::Day, None, 3),
        budget(Per::Tenant, Period::Month, Some("acme"), 4),
        budget(Per::User, Period::Day, None, 5),
        budget(Per::User, Period::Day, Some("ann"), 6),
        Budget { tenant: Some("zeta".into()), ..budget(Per::User, Period::Day, Some("ann"), 7) },
    ];
    for (name, expected) in
        [("ben", &[1, 5][..]), ("ann", &[1, 6]), ("acme/ben", &[1, 3, 4, 5]), ("zeta/ann", &[1, 2, 3, 7])]
    {
        let binding = Budget::binding(&budgets, &user(name));
        let allowances = Vec::from_iter(binding.iter().map(|(budget, _)| budget.allowance));
        assert_eq!(allowances, Vec::from_iter(expected.iter().copied().map(Allowance::Tokens)), "{name}");
        assert!(binding.iter().all(|(_, holder)| holder.include(&user(name))));
    }
}

#[test]
fn a_budget_is_used_up_at_its_amount_whatever_the_rounding() {
    let budget = Budget { allowance: Allowance::Cost(1.0), ..budget(Per::App, Period::Day, None, 0) };
    let after =
        |calls| budget.is_used_up(Spending { tokens: 0, cost: (0..calls).fold(Cost(0.0), |sum, _| sum + Cost(0.1)) });
    assert_eq!([after(9), after(10)], [false, true]);
}

#[test]
fn periods_follow_the_calendar_in_utc() {
    let around = |period: Period, time| {
        let range = period.around(Micros::from_iso(time).unwrap());
        [range.start.date(), range.end.date()]
    };
    assert_eq!(around(Period::Month, "2028-02-29T23:59:59Z"), ["2028-02-01", "2028-03-01"]);
    assert_eq!(around(Period::Month, "2028-01-01T00:30:00+01:00"), ["2027-12-01", "2028-01-01"]);
    assert_eq!(around(Period::Day, "2027-12-31T00:00:00Z"), ["2027-12-31", "2028-01-01"]);
}
