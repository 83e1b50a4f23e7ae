//! The people and programs that call the server, the tenants that they belong to, and how far each of them reaches.

use serde::{Deserialize, Serialize};

use crate::id::{TenantId, UserId};

/// Sets a tenant apart from a name within it. No tenant has this character.
const SEPARATOR: char = '\u{1f}';

/// Who is calling, or on whose behalf a run acts. The roles and the administrator's flag count only in the tenant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<TenantId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub admin: bool,
}

/// What tells one user from all others. One id in two tenants is two accounts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Account {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<TenantId>,
    pub user: UserId,
}

/// A set of accounts. The store lists nothing without being told whose rows to list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owners {
    pub tenants: Tenants,
    /// `None` is every user in those tenants.
    pub user: Option<UserId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tenants {
    All,
    /// With `None`, the users who have no tenant.
    Only(Option<TenantId>),
}

impl User {
    /// The id under which a schedule in the front matter acts, unless it names a user.
    pub const SCHEDULE: &str = "schedule";

    /// A user with no tenant and no role.
    pub fn named(id: impl Into<UserId>) -> Self {
        Self { id: id.into(), tenant: None, roles: Vec::new(), admin: false }
    }

    /// The one caller of a server without sign-in.
    pub fn local() -> Self {
        Self { admin: true, ..Self::named("local") }
    }

    pub fn account(&self) -> Account {
        Account { tenant: self.tenant.clone(), user: self.id.clone() }
    }

    /// Whether both have one account, whatever roles each was given.
    pub fn is(&self, other: &Self) -> bool {
        self.id == other.id && self.tenant == other.tenant
    }

    /// An operator is an administrator with no tenant, and reaches everything.
    pub fn is_operator(&self) -> bool {
        self.admin && self.tenant.is_none()
    }

    /// Whether anything of `owner`'s can be open to this user. No role and no policy admits them where this is false.
    pub fn may_meet(&self, owner: &Self) -> bool {
        self.is_operator() || self.tenant == owner.tenant
    }

    /// Whose data is this user's to see and change: their own, and as an administrator their tenant's.
    pub fn reach(&self) -> Owners {
        match (self.admin, &self.tenant) {
            (true, None) => Owners::ALL,
            (true, Some(tenant)) => Owners::in_tenant(tenant.clone()),
            (false, _) => self.account().into(),
        }
    }

    /// An administrator has every role.
    pub fn has_any_role(&self, roles: &[String]) -> bool {
        self.admin || roles.iter().any(|role| self.roles.contains(role))
    }
}

impl Account {
    /// The account as one text, which no other account has. With no tenant it is the user's id.
    pub fn key(&self) -> String {
        key_within(self.tenant.as_ref(), self.user.as_str())
    }
}

/// A name within a tenant as one text, which no other pair has. With no tenant, an ordinary name stays as it is.
pub(crate) fn key_within(tenant: Option<&TenantId>, name: &str) -> String {
    match tenant {
        None if !name.starts_with(SEPARATOR) => name.into(),
        _ => format!("{SEPARATOR}{}{SEPARATOR}{name}", tenant.map_or("", TenantId::as_str)),
    }
}

impl Owners {
    pub const ALL: Self = Self { tenants: Tenants::All, user: None };

    pub fn in_tenant(tenant: TenantId) -> Self {
        Self { tenants: Tenants::Only(Some(tenant)), user: None }
    }

    /// Whether a row of this tenant's and this user's is theirs. A row with no user is the whole tenant's.
    pub fn hold(&self, tenant: Option<&TenantId>, user: Option<&UserId>) -> bool {
        let in_tenant = match &self.tenants {
            Tenants::All => true,
            Tenants::Only(only) => only.as_ref() == tenant,
        };
        in_tenant && self.user.as_ref().is_none_or(|only| Some(only) == user)
    }

    pub fn include(&self, user: &User) -> bool {
        self.hold(user.tenant.as_ref(), Some(&user.id))
    }

    /// Those who are in both sets. `None` if nobody is.
    pub fn among(self, other: &Self) -> Option<Self> {
        let tenants = match (self.tenants, &other.tenants) {
            (Tenants::All, theirs) => theirs.clone(),
            (ours, theirs) if *theirs == Tenants::All || *theirs == ours => ours,
            _ => return None,
        };
        match (self.user, &other.user) {
            (Some(ours), Some(theirs)) if ours != *theirs => None,
            (ours, theirs) => Some(Self { tenants, user: ours.or_else(|| theirs.clone()) }),
        }
    }
}

impl From<Account> for Owners {
    fn from(Account { tenant, user }: Account) -> Self {
        Self { tenants: Tenants::Only(tenant), user: Some(user) }
    }
}
