//! One agent: its `agent.md` and the files beside it.

use std::path::PathBuf;

use everthread_core::RouteKey;

use crate::{
    Effort, Model, Problem, Prompt, Sampling, Tool,
    catalog::{Catalog, TOKENS},
    document::{Document, Field},
    folder::Folder,
    front_matter,
    routes::{AGENT_FILE, Route},
    tool::Toolbox,
};

const DEFAULT_MAX_STEPS: u32 = 25;
const EFFORTS: [(&str, Effort); 5] = [
    ("none", Effort::None),
    ("minimal", Effort::Minimal),
    ("low", Effort::Low),
    ("medium", Effort::Medium),
    ("high", Effort::High),
];

#[derive(Clone, Debug)]
pub struct Agent {
    /// Its folder under `agents/`, without groups: `support`, `hello/[tenant]`.
    pub id: String,
    pub route: RouteKey,
    /// Its `agent.md`, relative to the app's root.
    pub file: PathBuf,
    pub title: Option<String>,
    pub description: Option<String>,
    pub icon: Option<String>,
    /// Whether clients offer it in their pickers.
    pub primary: bool,
    /// The names in brackets in its id, whose values come from a run's input.
    pub params: Vec<String>,
    /// In the order in which they are tried. Never empty.
    pub models: Vec<Model>,
    pub sampling: Sampling,
    /// Model calls per turn.
    pub max_steps: u32,
    /// Its own by name, then the shared ones as it lists them. No two have one name.
    pub tools: Vec<Tool>,
    pub prompt: Prompt,
}

impl Agent {
    /// `None` only if the file cannot be read.
    pub(crate) fn read(folder: &Folder, route: Route, catalog: &Catalog, shared: &Toolbox) -> Option<Self> {
        let file = route.dir.join(AGENT_FILE);
        let source = folder.read(&file)?;
        let (front, body) = front_matter::split(&source);
        let own = Toolbox::scan(folder, &route.dir);
        let mut agent = Self {
            route: RouteKey::agent(&route.id),
            id: route.id,
            file,
            title: None,
            description: None,
            icon: None,
            primary: true,
            params: route.params,
            models: Vec::new(),
            sampling: Sampling::default(),
            max_steps: DEFAULT_MAX_STEPS,
            tools: own.tools().collect(),
            prompt: Prompt::compile(&source, body),
        };

        let mut context_window = None;
        Document::yaml(&source, front).root("the front matter").table(|table| {
            agent.title = table.read("title", label);
            agent.description = table.read("description", label);
            agent.icon = table.read("icon", label);
            table.set("primary", &mut agent.primary, Field::flag);
            table.set("model", &mut agent.models, |field| catalog.models(field));
            agent.tools.extend(table.read("tools", |field| shared.pick(field, &own)).unwrap_or_default());
            table.set("max_steps", &mut agent.max_steps, |field| field.integer(1..=100_000));
            agent.sampling = Sampling {
                temperature: table.read("temperature", |field| field.number(0.0..=2.0)),
                max_output_tokens: table.read("max_output_tokens", |field| field.integer(TOKENS)),
                reasoning: table.read("reasoning", |field| field.choice(&EFFORTS)),
            };
            context_window = table.read("context_window", |field| field.integer(TOKENS));
        });

        if agent.models.is_empty() {
            agent.models =
                catalog.default_models(|message, help| folder.report(Problem::error(&agent.file, message, help)));
        }
        for Model { profile, .. } in &mut agent.models {
            profile.context_window = context_window.or(profile.context_window);
        }
        Some(agent)
    }
}

/// Text for people to read. A blank one counts as none.
fn label(field: Field<'_>) -> Option<String> {
    Some(field.text()?.trim().to_owned()).filter(|text| !text.is_empty())
}
