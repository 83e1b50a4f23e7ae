//! Takes out the nulls that stand for absent properties, which a strict mode makes a model write.

use std::{cell::Cell, ptr};

use everthread_app::Schema;
use serde_json::Value;

use super::{choices, elements, has_type, is_required, types};

/// The most schemas that are looked at for one answer. The nulls that are left then fail the check.
const MAX_STEPS: usize = 1_000_000;

/// Removes each property that is null where its schema makes it optional and does not allow null.
pub(super) fn remove_placeholders(schema: &Schema, value: &mut Value) {
    Search { schema, steps_left: Cell::new(MAX_STEPS) }.clean(vec![schema.value()], value);
}

struct Search<'a> {
    schema: &'a Schema,
    steps_left: Cell<usize>,
}

impl<'a> Search<'a> {
    fn clean(&self, parts: Vec<&'a Value>, value: &mut Value) {
        if !value.is_object() && !value.is_array() {
            return;
        }
        let mut applied = Vec::new();
        parts.into_iter().for_each(|part| self.gather(part, value, &mut applied));
        applied.sort_by_key(|part| ptr::from_ref(*part));
        applied.dedup_by_key(|part| ptr::from_ref(*part));
        match value {
            Value::Object(object) => object.retain(|name, inner| {
                let declared = self.each(&applied).filter_map(|part| part["properties"].get(name));
                if inner.is_null() {
                    let declared = Vec::from_iter(declared);
                    return declared.is_empty()
                        || declared.iter().any(|part| self.may_fit(part, inner, false))
                        || applied
                            .iter()
                            .all(|part| is_required(part, name) || part["properties"].get(name).is_none());
                }
                let of_others = self.each(&applied).filter(|part| part["properties"].get(name).is_none());
                let of_others = of_others.filter_map(|part| part.get("additionalProperties"));
                self.clean(declared.chain(of_others).collect(), inner);
                true
            }),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.clean(self.each(&applied).flat_map(|part| Schema::for_item(part, index)).collect(), item);
                }
            }
            _ => {}
        }
    }

    /// Adds `part` and all that it applies to `value`, except the branches that plainly describe something else.
    fn gather(&self, part: &'a Value, value: &Value, applied: &mut Vec<&'a Value>) {
        if !self.step() {
            return;
        }
        applied.push(part);
        let branches = elements(&part["anyOf"]).iter().chain(elements(&part["oneOf"]));
        let branches = branches.filter(|branch| self.may_fit(branch, value, true));
        for inner in elements(&part["allOf"]).iter().chain(self.schema.referred_by(part)).chain(branches) {
            self.gather(inner, value, applied);
        }
    }

    /// False if `value` cannot match `part` by its type or its choices, or if `by_properties`, by those of its own
    /// properties.
    fn may_fit(&self, part: &Value, value: &Value, by_properties: bool) -> bool {
        let fits = |inner: &Value| self.may_fit(inner, value, by_properties);
        let fits_one = |keyword: &str| part.get(keyword).is_none_or(|branches| elements(branches).iter().any(fits));
        let types = types(part);
        !self.step()
            || *part != false
                // zod writes `{"not": {}}` for `undefined`.
                && part["not"].as_object().is_none_or(|excluded| !excluded.is_empty())
                && (types.is_empty() || types.iter().any(|name| has_type(value, name)))
                && choices(part).is_none_or(|choices| choices.contains(value))
                && (!by_properties || self.properties_may_fit(part, value))
                && elements(&part["allOf"]).iter().chain(self.schema.referred_by(part)).all(fits)
                && fits_one("anyOf")
                && fits_one("oneOf")
    }

    fn properties_may_fit(&self, part: &Value, value: &Value) -> bool {
        let Some(object) = value.as_object() else { return true };
        let is_closed = part["additionalProperties"] == false && part.get("patternProperties").is_none();
        elements(&part["required"]).iter().filter_map(Value::as_str).all(|name| object.contains_key(name))
            && object.iter().take_while(|_| self.step()).all(|(name, inner)| match part["properties"].get(name) {
                Some(_) if inner.is_null() && !is_required(part, name) => true,
                Some(property) => self.may_fit(property, inner, false),
                None => !is_closed,
            })
    }

    fn each(&self, parts: &[&'a Value]) -> impl Iterator<Item = &'a Value> {
        parts.iter().copied().take_while(|_| self.step())
    }

    /// Counts a step. False once there are none left.
    fn step(&self) -> bool {
        self.steps_left.replace(self.steps_left.get().saturating_sub(1)) > 0
    }
}
