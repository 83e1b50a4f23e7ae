use std::collections::HashSet;

use everthread_core::user::{Owners, Tenants, User};

/// `acme/ann` is `ann` in the tenant `acme`.
pub(crate) fn user(name: &str) -> User {
    name.split_once('/')
        .map_or_else(|| User::named(name), |(tenant, id)| User { tenant: Some(tenant.into()), ..User::named(id) })
}

const NAMES: [&str; 5] = ["ann", "ben", "acme/ann", "acme/ben", "zeta/ann"];

fn members(owners: &Owners) -> Vec<&'static str> {
    NAMES.into_iter().filter(|name| owners.include(&user(name))).collect()
}

#[test]
fn a_user_reaches_themselves_an_administrator_their_tenant_and_an_operator_everybody() {
    let reach = |name, admin| members(&User { admin, ..user(name) }.reach());
    assert_eq!([reach("ann", false), reach("acme/ann", false)], [["ann"], ["acme/ann"]]);
    assert_eq!(reach("acme/ann", true), ["acme/ann", "acme/ben"]);
    assert_eq!(reach("ann", true), NAMES);
}

#[test]
fn among_is_the_intersection() {
    let tenants = [Tenants::All, Tenants::Only(None), Tenants::Only(Some("acme".into()))];
    let with_users = |tenants: &Tenants| {
        [None, Some("ann"), Some("ben")].map(|user| Owners { tenants: tenants.clone(), user: user.map(Into::into) })
    };
    let sets = Vec::from_iter(tenants.iter().flat_map(with_users));
    for (a, b) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
        let both = Vec::from_iter(members(a).into_iter().filter(|name| members(b).contains(name)));
        assert_eq!(a.clone().among(b).as_ref().map(members).unwrap_or_default(), both, "{a:?} {b:?}");
    }
}

#[test]
fn no_id_can_spell_the_key_of_another_account() {
    let forged = user("acme/ann").account().key();
    let users =
        [user("acme/ann"), user("acm/eann"), User::named(&*forged), user(&format!("acme/{forged}")), user("ann")];
    assert_eq!(HashSet::<_>::from_iter(users.iter().map(|user| user.account().key())).len(), users.len());
    // What was stored before there were tenants is found under the bare id.
    assert_eq!(user("ann").account().key(), "ann");
}
