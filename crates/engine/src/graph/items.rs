//! The graphs' store: JSON under a namespace and a key, shared within a tenant.

use std::{
    cmp::{Ordering, Reverse},
    collections::BTreeSet,
};

use everthread_core::{
    id::{TenantId, UserId},
    json::{self, Object},
    thread::Shared,
    time::Micros,
    user::Account,
};
use everthread_store::{Batch, MAX_ORDERED_NAME, ORDERED_SHELF, SharedWrite, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};

const MAX_VALUE_BYTES: usize = 1 << 20;
/// How many items are read at once.
const PAGE: usize = 128;
/// Stands for any one label in the path of a listing.
const ANY: &str = "*";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Address {
    namespace: Vec<String>,
    key: String,
}

#[derive(Deserialize)]
pub(crate) struct Search {
    prefix: Vec<String>,
    filter: Option<Object>,
    limit: usize,
    offset: usize,
}

#[derive(Deserialize)]
pub(crate) struct Namespaces {
    prefixes: Vec<Vec<String>>,
    suffixes: Vec<Vec<String>>,
    max_depth: Option<usize>,
    limit: usize,
    offset: usize,
}

#[derive(Serialize, Deserialize)]
struct Item {
    address: Address,
    value: Value,
    created_at: Micros,
    updated_at: Micros,
    /// Whose run has written it last. It is erased with them.
    writer: UserId,
}

impl Shared for Item {
    const KIND: &'static str = ORDERED_SHELF;
}

/// The store as the runs of one account see it.
pub(super) struct Items<'a> {
    pub(super) store: &'a dyn Store,
    pub(super) account: &'a Account,
}

/// Each label is quoted, so only whole labels make a prefix.
fn quoted(labels: &[String]) -> String {
    labels.iter().map(|label| json!(label).to_string()).collect()
}

impl Address {
    fn name(&self) -> String {
        format!("{}={}", quoted(&self.namespace), self.key)
    }
}

impl Item {
    fn shown(self) -> Value {
        let Self { address: Address { namespace, key }, value, created_at, updated_at, .. } = self;
        json!({ "namespace": namespace, "key": key, "value": value, "created_at": created_at.iso(), "updated_at": updated_at.iso() })
    }
}

impl Items<'_> {
    pub(super) async fn get(&self, address: &Address) -> Result<Value> {
        Ok(self.find(address).await?.map(Item::shown).unwrap_or_default())
    }

    pub(super) async fn put(&self, address: &Address, value: Value, updated_at: Micros) -> Result<SharedWrite> {
        if address.name().len() > MAX_ORDERED_NAME {
            return Err(Error::BadArguments(format!("An item's namespace and key may have {MAX_ORDERED_NAME} bytes")));
        } else if json::size_of(&value) > MAX_VALUE_BYTES {
            return Err(Error::BadArguments(format!("An item's value may have {MAX_VALUE_BYTES} bytes")));
        } else if value.is_null() {
            return Ok(SharedWrite::remove::<Item>(self.scope(), address.name()));
        }

        let created_at = self.find(address).await?.map_or(updated_at, |earlier| earlier.created_at);
        let item = Item { address: address.clone(), value, created_at, updated_at, writer: self.account.user.clone() };
        Ok(SharedWrite::put(self.scope(), address.name(), &item)?)
    }

    /// The latest first.
    pub(super) async fn search(&self, Search { prefix, filter, limit, offset }: &Search) -> Result<Value> {
        let (wanted, mut found) = (Value::from(filter.clone().unwrap_or_default()), Vec::<Item>::new());
        let (prefix, mut after) = (quoted(prefix), Some(String::new()));
        while let Some(page) = self.next_page(&prefix, &mut after).await? {
            for item in page {
                found.extend(fits(&item.value, &wanted)?.then_some(item));
            }
            found.sort_by_key(|item| Reverse(item.updated_at));
            found.truncate(offset.saturating_add(*limit));
        }
        Ok(found.into_iter().skip(*offset).map(Item::shown).collect())
    }

    pub(super) async fn namespaces(&self, wanted: &Namespaces) -> Result<Value> {
        let Namespaces { prefixes, suffixes, max_depth, limit, offset } = wanted;
        let is_like = |labels: &[String], path: &[String]| {
            labels.iter().zip(path).all(|(it, wanted)| wanted == ANY || it == wanted)
        };
        let is_wanted = |labels: &[String]| {
            prefixes.iter().all(|path| labels.get(..path.len()).is_some_and(|start| is_like(start, path)))
                && suffixes
                    .iter()
                    .all(|path| labels.len().checked_sub(path.len()).is_some_and(|at| is_like(&labels[at..], path)))
        };
        let literal = prefixes.first().and_then(|path| path.split(|label| label == ANY).next());
        let (prefix, mut after, mut found) =
            (quoted(literal.unwrap_or_default()), Some(String::new()), BTreeSet::new());
        while let Some(page) = self.next_page(&prefix, &mut after).await? {
            for mut labels in page.into_iter().map(|item| item.address.namespace).filter(|labels| is_wanted(labels)) {
                labels.truncate(max_depth.unwrap_or(usize::MAX));
                found.insert(labels);
            }
        }
        Ok(found.into_iter().skip(*offset).take(*limit).collect())
    }

    fn scope(&self) -> &str {
        self.account.tenant.as_ref().map_or("", TenantId::as_str)
    }

    async fn find(&self, address: &Address) -> Result<Option<Item>> {
        Ok(self.store.shared().get(self.scope(), &address.name()).await?)
    }

    /// The items that follow `after`, which moves on past them. It is `None` once all have been read.
    async fn next_page(&self, prefix: &str, after: &mut Option<String>) -> Result<Option<Vec<Item>>> {
        let Some(name) = after.take() else { return Ok(None) };
        let page: Vec<Item> = self.store.shared().page(self.scope(), prefix, &name, PAGE).await?;
        *after = page.get(PAGE - 1).map(|last| last.address.name());
        Ok(Some(page))
    }
}

/// Deletes the items that the account's runs have written last.
pub(crate) async fn erase_items(store: &dyn Store, account: &Account) -> Result<()> {
    let (items, mut after) = (Items { store, account }, Some(String::new()));
    while let Some(page) = items.next_page("", &mut after).await? {
        let own = page.iter().filter(|item| item.writer == account.user);
        let shared = Vec::from_iter(own.map(|item| SharedWrite::remove::<Item>(items.scope(), item.address.name())));
        if !shared.is_empty() {
            store.commit(Batch { shared, ..Batch::default() }).await?;
        }
    }
    Ok(())
}

/// Moves those items into a tenant. One whose address is taken there stays where it is.
pub(crate) async fn move_items(store: &dyn Store, account: &Account, tenant: &TenantId) -> Result<()> {
    let (items, mut after) = (Items { store, account }, Some(String::new()));
    while let Some(page) = items.next_page("", &mut after).await? {
        for item in page.iter().filter(|item| item.writer == account.user) {
            let name = item.address.name();
            if store.shared().get::<Item>(tenant.as_str(), &name).await?.is_none() {
                let shared = vec![
                    SharedWrite::put(tenant.as_str(), &name, item)?,
                    SharedWrite::remove::<Item>(items.scope(), name),
                ];
                store.commit(Batch { shared, ..Batch::default() }).await?;
            }
        }
    }
    Ok(())
}

/// Whether a value passes a search's filter, in which an object holds operators, or else fields that must pass.
fn fits(value: &Value, wanted: &Value) -> Result<bool> {
    let Some(conditions) = wanted.as_object() else { return Ok(compare(value, wanted) == Some(Ordering::Equal)) };
    let is_among = |listed: &Value| listed.as_array().is_some_and(|listed| listed.contains(value));
    conditions.iter().try_fold(true, |so_far, (key, operand)| {
        let order = compare(value, operand);
        let holds = match key.as_str() {
            "$eq" => order == Some(Ordering::Equal),
            "$ne" => order != Some(Ordering::Equal),
            "$gt" => order.is_some_and(Ordering::is_gt),
            "$gte" => order.is_some_and(Ordering::is_ge),
            "$lt" => order.is_some_and(Ordering::is_lt),
            "$lte" => order.is_some_and(Ordering::is_le),
            "$in" => is_among(operand),
            "$nin" => !is_among(operand),
            _ if key.starts_with('$') => return Err(Error::BadArguments(format!("A filter has no operator {key}"))),
            _ => fits(&value[key], operand)?,
        };
        Ok(so_far && holds)
    })
}

fn compare(one: &Value, other: &Value) -> Option<Ordering> {
    match (one, other) {
        _ if one == other => Some(Ordering::Equal),
        (Value::String(one), Value::String(other)) => Some(one.cmp(other)),
        _ => one.as_f64()?.partial_cmp(&other.as_f64()?),
    }
}
