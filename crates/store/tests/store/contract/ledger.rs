//! The contract for the usage ledger.

use everthread_core::{
    ledger::{Charge, Cost, Grouping, Spending, Tally},
    message::Usage,
    time::Micros,
    user::Owners,
};
use everthread_store::{Batch, LedgerWrite, Store, UsageFilter};

use super::{Place, user};

const DAY: i64 = Micros::DAY;

/// Each token costs a quarter, which sums without rounding, except on the model `free`.
pub(crate) fn charge(payer: &str, model: &str, tokens: u64, at: i64) -> LedgerWrite {
    let cost = (model != "free").then_some(Cost(tokens as f64 / 4.0));
    let tally = Tally { usage: Usage { input: tokens, ..Usage::default() }, estimated: 0, cost };
    LedgerWrite::Charge(Charge::new(&user(payer), "chat", model.into(), tally, Micros(at)))
}

async fn write(store: &dyn Store, writes: impl IntoIterator<Item = LedgerWrite>) {
    store.commit(Batch { ledger: writes.into_iter().collect(), ..Batch::default() }).await.unwrap();
}

/// Both back ends fold before they take an id off.
async fn fold(store: &dyn Store) {
    write(store, [LedgerWrite::Forget(user("nobody").account())]).await;
}

fn by(group_by: &[Grouping]) -> UsageFilter {
    UsageFilter { group_by: group_by.into(), limit: 99, ..UsageFilter::default() }
}

/// Each group as its keys, its tokens and its cost.
async fn report(store: &dyn Store, owners: &Owners, filter: &UsageFilter) -> Vec<String> {
    let groups = store.ledger().report(owners, filter).await.unwrap();
    Vec::from_iter(groups.iter().map(|group| {
        let keys = group.keys.iter().map(|(_, key)| key.clone().unwrap_or("-".into()));
        let cost = group.tally.cost.map_or("-".into(), |cost| cost.0.to_string());
        Vec::from_iter(keys.chain([group.tally.usage.total().to_string(), cost])).join(" ")
    }))
}

async fn spent(store: &dyn Store, owners: &Owners, day: i64) -> u64 {
    let Spending { tokens, cost } = store.ledger().spending(owners, Micros(day * DAY)).await.unwrap();
    assert!(cost.0 <= tokens as f64 / 4.0 && cost.0 >= tokens.saturating_sub(16) as f64 / 4.0, "{cost:?} {tokens}");
    tokens
}

fn charges() -> [LedgerWrite; 5] {
    [
        charge("ann", "m", 1, 9 * DAY),
        charge("acme/ann", "m", 2, 10 * DAY - 1),
        charge("acme/b\0en", "m", 4, 10 * DAY),
        charge("acme/ann", "m", 8, 10 * DAY + 5),
        charge("zeta/ann", "free", 16, 11 * DAY + 5),
    ]
}

pub(crate) async fn reports_and_spending_are_the_same_before_and_after_a_fold(place: &impl Place) {
    use Grouping::{Agent, Day, Model, Tenant, User};
    let (store, acme) = (place.open().await, Owners::in_tenant("acme".into()));
    assert_eq!(report(&*store, &Owners::ALL, &by(&[])).await, [""; 0]);
    write(&*store, charges()).await;
    let between = |since, until| UsageFilter { since: Some(Micros(since)), until: Some(Micros(until)), ..by(&[]) };
    let cases: [(_, _, &[&str]); 11] = [
        (Owners::ALL, by(&[]), &["31 3.75"]),
        (Owners::ALL, by(&[Tenant]), &["- 1 0.25", "acme 14 3.5", "zeta 16 -"]),
        (Owners::ALL, UsageFilter { limit: 1, offset: 1, ..by(&[Tenant]) }, &["acme 14 3.5"]),
        (Owners::ALL, by(&[Day]), &["1970-01-10 3 0.75", "1970-01-11 12 3", "1970-01-12 16 -"]),
        (Owners::ALL, by(&[Agent, Model]), &["chat free 16 -", "chat m 15 3.75"]),
        (acme.clone(), by(&[User]), &["ann 10 2.5", "b\0en 4 1"]),
        (user("ann").reach(), by(&[]), &["1 0.25"]),
        (Owners::ALL, between(10 * DAY, 11 * DAY), &["12 3"]),
        (Owners::ALL, between(9 * DAY + 1, 11 * DAY + 6), &["30 3.5"]),
        (Owners::ALL, between(10 * DAY + 1, 10 * DAY + 6), &["8 2"]),
        (Owners::ALL, between(11 * DAY, 10 * DAY), &[]),
    ];
    for _ in 0..2 {
        for (owners, filter, expected) in &cases {
            assert_eq!(report(&*store, owners, filter).await, *expected, "{owners:?} {filter:?}");
        }
        let holders = [(&Owners::ALL, 10, 28), (&acme, 9, 14), (&acme, 11, 0), (&user("acme/ann").reach(), 10, 8)];
        for (owners, day, tokens) in holders {
            assert_eq!(spent(&*store, owners, day).await, tokens, "{owners:?} {day}");
        }
        fold(&*store).await;
    }
}

pub(crate) async fn many_charges_add_up_across_folds(place: &impl Place) {
    let store = place.open().await;
    for _ in 0..3 {
        write(&*store, (0..200).map(|at| charge("acme/ann", "m", 1, at))).await;
        fold(&*store).await;
    }
    write(&*store, [charge("acme/ann", "m", 1, 0)]).await;
    assert_eq!(report(&*store, &Owners::ALL, &by(&[])).await, ["601 150.25"]);
    assert_eq!(spent(&*store, &Owners::in_tenant("acme".into()), 0).await, 601);
}

pub(crate) async fn charges_that_lose_their_user_or_gain_a_tenant_keep_their_sums(place: &impl Place) {
    let (store, acme) = (place.open().await, Owners::in_tenant("acme".into()));
    write(&*store, charges()).await;
    write(&*store, ["acme/ann", "acme/b\0en"].map(|name| LedgerWrite::Forget(user(name).account()))).await;
    write(&*store, [LedgerWrite::Move(user("ann").account(), "acme".into())]).await;
    // The second reads single charges where the first reads a day's sums.
    for since in [0, 9 * DAY - 1] {
        let filter = UsageFilter { since: Some(Micros(since)), ..by(&[Grouping::Tenant, Grouping::User]) };
        assert_eq!(report(&*store, &Owners::ALL, &filter).await, ["acme - 14 3.5", "acme ann 1 0.25", "zeta ann 16 -"]);
    }
    let part_of_a_day = UsageFilter { since: Some(Micros(10 * DAY + 1)), ..by(&[Grouping::User]) };
    assert_eq!(report(&*store, &acme, &part_of_a_day).await, ["- 8 2"]);
    assert_eq!([spent(&*store, &acme, 0).await, spent(&*store, &Owners::ALL, 0).await], [15, 31]);
}
