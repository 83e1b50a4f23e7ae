//! What runs and effects share of asking for consent.

use everthread_app::Approval;
use everthread_core::{json::Object, user::User};

use crate::access::user_value;

/// How much of a call's arguments or input an interrupt shows.
pub(crate) const PREVIEW_CHARS: usize = 500;

/// Whether an approval's `when` holds for these arguments. A condition that cannot be evaluated does.
pub(crate) fn applies(approval: &Approval, args: &Object, owner: &User) -> bool {
    approval.when.as_ref().is_none_or(|when| {
        // A condition cannot compare what is undefined, so having no tenant must be null here.
        let mut user = user_value(owner);
        user["tenant"] = serde_json::json!(owner.tenant);
        when.holds(args, &user).unwrap_or(true)
    })
}
