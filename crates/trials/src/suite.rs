//! An app that is loaded for trials, and its cases.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use everthread_app::{
    Env, Model, Problem, Purpose,
    cases::{self, Case, Expected, Subject},
};
use everthread_engine::Catalog;
use everthread_workers::LoadError;
use itertools::Itertools;

use crate::secrets::Secrets;

/// One version of an app, on one choice of models.
pub struct Variant {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) secrets: Arc<Secrets>,
}

impl Variant {
    /// There is a variant unless one of the problems is an error.
    pub async fn load(dir: &Path, purpose: &Purpose) -> (Option<Self>, Vec<Problem>) {
        let (catalog, problems) = Catalog::load(dir, &Env::process(), purpose).await;
        let variant =
            catalog.map(|catalog| Self { secrets: Secrets::of(&catalog.app).into(), catalog: catalog.into() });
        (variant, problems)
    }

    /// The names of the models that its agents try first. A graph's own are not among them.
    pub fn models(&self) -> Vec<String> {
        self.catalog
            .app
            .providers
            .replacement()
            .into_iter()
            .chain(self.first_models())
            .map(ToString::to_string)
            .unique()
            .collect()
    }

    /// Whether an agent would get scripted replies only because no model is connected.
    pub fn lacks_model(&self) -> bool {
        self.first_models().any(|model| self.catalog.app.providers.is_for_want_of_key(model))
    }

    /// What the cases of `home` name that this other version of the app does not have.
    pub async fn misfits(&self, home: &Self) -> Vec<Problem> {
        cases::read(&home.catalog.app.root, &self.subjects().await).1
    }

    fn first_models(&self) -> impl Iterator<Item = &Model> {
        let agents = self.catalog.agents().flat_map(|agent| agent.definition.with_subagents());
        agents.filter(|agent| agent.has_prompt()).filter_map(|agent| agent.models.first())
    }

    async fn subjects(&self) -> Vec<Subject> {
        let mut subjects = Vec::new();
        for agent in self.catalog.agents() {
            let found_tools = agent.found_tools().await;
            subjects.push(Subject { definition: agent.definition.clone(), chats: agent.chats, found_tools });
        }
        subjects
    }
}

/// Reads the app's cases, and imports the checks that they name.
pub async fn read_cases(home: &Variant) -> (Vec<Case>, Vec<Problem>) {
    let (catalog, app) = (&home.catalog, &home.catalog.app);
    let (cases, mut problems) = cases::read(&app.root, &home.subjects().await);

    let mut checks = BTreeMap::new();
    for case in &cases {
        for expectation in case.turns.iter().flat_map(|turn| &turn.expectations) {
            if let Expected::Check { file, function } = &expectation.expected {
                checks.entry((file, function)).or_insert((&case.file, expectation.line));
            }
        }
    }
    for ((file, function), (named_in, named_at)) in checks {
        if let Err(LoadError { message, line, help }) = catalog.workers.describe_check(file, function).await {
            let (file, line) = if line.is_some() { (file, line) } else { (named_in, Some(named_at)) };
            problems.push(Problem::in_file(&app.root, file, line, message, help));
        }
    }
    (cases, problems)
}
