//! How a quota is shared out.

use everthread_core::user::User;
use everthread_engine::quota::{Demand, Exceeded, Quota};
use futures_util::FutureExt;

fn demand(user: &str, amount: usize) -> Demand {
    Demand { user: User::named(user).account(), amount, total: 10, share: 4 }
}

#[test]
fn a_user_gets_their_share_and_all_users_the_total() {
    let quota = Quota::default();
    let held = ["a", "b"].map(|user| quota.try_reserve(demand(user, 4)).unwrap());
    assert_eq!(quota.try_reserve(demand("a", 1)).err(), Some(Exceeded::Share(4)));
    assert_eq!(quota.try_reserve(demand("c", 3)).err(), Some(Exceeded::Total(10)));
    drop(held);
    assert!(quota.try_reserve(demand("a", 99)).is_ok(), "what could never fit is granted alone");
}

#[test]
fn waiters_are_served_in_order_but_not_behind_a_user_at_their_share() {
    let quota = Quota::default();
    let [a_has, _b_has, c_has] = [("a", 4), ("b", 4), ("c", 2)].map(|(user, amount)| quota.force(demand(user, amount)));
    let [mut a, mut gone, mut d, mut e] = ["a", "gone", "d", "e"].map(|user| Box::pin(quota.reserve(demand(user, 2))));
    assert!([&mut a, &mut gone, &mut d, &mut e].into_iter().all(|waiter| waiter.now_or_never().is_none()));
    drop(gone);

    drop(c_has);
    let _d_has = d.now_or_never().unwrap();
    assert!([&mut a, &mut e].into_iter().all(|waiter| waiter.now_or_never().is_none()));
    drop(a_has);
    assert!(a.now_or_never().is_some() && e.now_or_never().is_some());
}
