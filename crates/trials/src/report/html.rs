//! A comparison as one page, which needs no script and no network.

use minijinja::{Environment, value::Serde};
use serde_json::json;

use super::{comparison::Comparison, summary::Summary};
use crate::Result;

impl Comparison<'_> {
    pub fn html(&self) -> Result<String> {
        let figures = Vec::from_iter(self.variants.iter().map(Summary::figures));
        // The name's ending has every value escaped.
        let context = Serde(json!({ "report": self, "figures": figures }));
        Ok(Environment::new().render_named_str("report.html", include_str!("report.html"), context)?)
    }
}
