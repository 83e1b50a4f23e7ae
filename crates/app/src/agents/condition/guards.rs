//! The engine that evaluates conditions, with the checks that make it fail on missing and mismatched values.

use std::{cmp::Ordering, sync::LazyLock};

use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value, value::ValueKind};

pub(super) static ENGINE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut engine = Environment::new();
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.add_filter("_present", present);
    engine.add_filter("_each_with", each_with);
    engine.add_filter("_orderable", orderable);
    // Under MiniJinja's own names, so that `select(">", 50)` is checked like `>`.
    let mut add_order = |names: &[&'static str], holds: fn(Ordering) -> bool| {
        for &name in names {
            engine.add_test(name, move |left: &Value, right: &Value| order(left, right).map(holds));
        }
    };
    add_order(&["lt", "<", "lessthan"], Ordering::is_lt);
    add_order(&["le", "<="], Ordering::is_le);
    add_order(&["gt", ">", "greaterthan"], Ordering::is_gt);
    add_order(&["ge", ">="], Ordering::is_ge);
    engine
});

fn present(value: &Value, name: &str) -> Result<Value, Error> {
    if value.is_undefined() {
        return Err(Error::new(ErrorKind::UndefinedError, name.to_owned()));
    }
    Ok(value.clone())
}

/// Passes `items` on if each has the dotted `path`.
fn each_with(items: &Value, path: &Value) -> Result<Value, Error> {
    let path = path.to_string();
    let step = |value: Value, key: &str| value.get_item(&key.parse::<usize>().map_or_else(|_| key.into(), Value::from));
    for item in items.try_iter()? {
        present(&path.split('.').try_fold(item, step)?, &format!("`{path}` of an item"))?;
    }
    Ok(items.clone())
}

/// Passes `items` on if they can be put in order.
fn orderable(items: &Value) -> Result<Value, Error> {
    let all: Vec<_> = items.try_iter()?.collect();
    all.windows(2).try_for_each(|pair| order(&pair[0], &pair[1]).map(drop))?;
    Ok(items.clone())
}

fn order(left: &Value, right: &Value) -> Result<Ordering, Error> {
    match (left.kind(), right.kind()) {
        (ValueKind::Number, ValueKind::Number) | (ValueKind::String, ValueKind::String) => Ok(left.cmp(right)),
        (left, right) => Err(Error::new(ErrorKind::InvalidOperation, format!("cannot order {left} and {right}"))),
    }
}
