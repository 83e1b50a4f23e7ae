//! How a row says whose it is: in the columns `tenant`, which is empty for none, and `owner`.

use everthread_core::{
    id::TenantId,
    user::{Owners, Tenants},
};

pub(crate) fn tenant_column(tenant: Option<&TenantId>) -> &str {
    tenant.map_or("", TenantId::as_str)
}

/// What the column must hold, if anything.
pub(crate) fn tenant_of(owners: &Owners) -> Option<&str> {
    if let Tenants::Only(tenant) = &owners.tenants { Some(tenant_column(tenant.as_ref())) } else { None }
}

/// A condition that selects nothing more, but lets a whole tenant's rows be found by an index. Those indexes leave out
/// the rows with no tenant, so an app without tenants does not pay for them.
pub(crate) fn index_hint(owners: &Owners) -> Option<&'static str> {
    matches!(owners, Owners { tenants: Tenants::Only(Some(_)), user: None }).then_some("tenant <> ''")
}
