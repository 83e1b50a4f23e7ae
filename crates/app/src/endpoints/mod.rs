//! The app's own endpoints under a thread, and which file answers a request.

mod scan;

use std::path::{Path, PathBuf};

use everthread_core::json::Object;

/// First segments that the server answers itself, as it does any that starts with `_`.
const RESERVED: [&str; 5] = ["messages", "fs", "stop", "stream", "interrupts"];

/// The routes of the `endpoints/` folder.
#[derive(Clone, Debug, Default)]
pub struct Endpoints {
    /// In order of precedence.
    routes: Vec<Endpoint>,
}

#[derive(Clone, Debug)]
struct Endpoint {
    method: &'static str,
    pattern: Vec<Segment>,
    /// The name of each segment that is not static, in order.
    params: Vec<String>,
    file: PathBuf,
}

/// Declared in order of precedence, so sorting patterns puts the best match first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Segment {
    Static(String),
    Dynamic,
    CatchAll,
}

impl Endpoints {
    /// Relative to the app's root.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.routes.iter().map(|route| route.file.as_path())
    }

    /// The file that answers, and its parameters. `method` is in upper case, and `segments` are percent-decoded.
    ///
    /// From the left, static beats dynamic beats catch-all. `params["*"]` is the rest, joined by `/`.
    pub fn find(&self, method: &str, segments: &[String]) -> Option<(&Path, Object)> {
        segments.first().filter(|first| !first.is_empty() && !is_reserved(first))?;
        let mut routes = self.routes.iter().filter(|route| route.method == method);
        routes.find_map(|route| Some((route.file.as_path(), route.bind(segments)?)))
    }
}

impl Endpoint {
    /// The parameters, if `segments` match.
    fn bind(&self, segments: &[String]) -> Option<Object> {
        let mut rest = segments.iter().map(String::as_str);
        let mut values = Vec::new();
        for segment in &self.pattern {
            match segment {
                Segment::Static(name) if rest.next()? == name => {}
                Segment::Static(_) => return None,
                Segment::Dynamic => values.push(rest.next().filter(|value| !value.is_empty())?.into()),
                Segment::CatchAll => values.push(rest.by_ref().collect::<Vec<_>>().join("/").into()),
            }
        }
        rest.next().is_none().then(|| self.params.iter().cloned().zip(values).collect())
    }
}

fn is_reserved(first: &str) -> bool {
    first.starts_with('_') || RESERVED.contains(&first)
}
