//! A recording as YAML. Of each request it has only what is new since the same agent's request before.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use everthread_app::cases::{self, Case};
use everthread_core::{
    json::Object,
    message::{ModelName, ToolSpec},
    text::{fingerprint, head},
    time::Micros,
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Exchange, Tape,
    miss::shared,
    request::{Reply, Request, Said},
};
use crate::{Error, Result, secrets::Secrets};

const HEADING: &str = "# Made by `everthread test --record`.\n";
const NAME_CHARS: usize = 50;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    date: String,
    exchanges: Vec<Written>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    turn: usize,
    agent: String,
    model: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    system: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tools: Option<Vec<ToolSpec>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    settings: Option<Object>,
    /// How many messages of the request before come first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    earlier_messages: Option<usize>,
    messages: Vec<Said>,
    reply: Reply,
    /// Left out where it is the exchange's own number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    after_calls: Option<usize>,
}

/// `cases/a/b.yaml` has its recordings in `cases/recordings/a/b/`.
pub(crate) fn path_for(root: &Path, case: &Case) -> PathBuf {
    let within = case.file.strip_prefix(cases::FOLDER).unwrap_or(&case.file);
    let within = if within.extension().is_some_and(|it| it == "yaml") { &within.with_extension("") } else { within };
    root.join(cases::FOLDER).join(cases::RECORDINGS).join(within).join(file_name(&case.name))
}

/// No two names have the same file, even where the file system ignores letter case.
pub(crate) fn file_name(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("-");
    match head(&words, NAME_CHARS) {
        whole if whole.replace('-', " ") == name => format!("{whole}.yaml"),
        part => format!("{part}+{}.yaml", head(&fingerprint(name), 8)),
    }
}

pub(crate) fn to_yaml(value: &impl Serialize) -> Result<String> {
    Ok(serde_saphyr::to_string(value)?)
}

impl Tape {
    /// `None` if there is no such file.
    pub(crate) fn load(path: &Path, secrets: &Arc<Secrets>) -> Result<Option<Self>> {
        let bad = |cause: String| Error::BadRecording { path: path.into(), cause };
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|source| Error::File { path: path.into(), source })?,
        };
        let File { date, exchanges } = serde_saphyr::from_slice(&bytes).map_err(|error| bad(error.to_string()))?;
        let mut tape =
            Self::blank(Micros::from_iso(&date).ok_or_else(|| bad("its `date` is no time".into()))?, secrets);
        let mut latest = HashMap::<_, Request>::new();
        for Written { turn, agent, model, system, tools, settings, earlier_messages, messages, reply, after_calls } in
            exchanges
        {
            let request = latest.entry(agent.clone()).or_default();
            request.system = system.unwrap_or_else(|| request.system.clone());
            request.tools = tools.unwrap_or_else(|| request.tools.clone());
            request.settings = settings.unwrap_or_else(|| request.settings.clone());
            request.messages.truncate(earlier_messages.unwrap_or(0));
            request.messages.extend(messages);
            let (provider, model) = model.split_once('/').ok_or_else(|| bad("a `model` names no provider".into()))?;
            let model = ModelName { provider: provider.into(), model: model.into() };
            tape.exchanges.push(Exchange {
                turn,
                agent,
                model,
                request: request.clone(),
                reply,
                after_calls: after_calls.unwrap_or(tape.exchanges.len() + 1),
            });
        }
        Ok(Some(tape))
    }

    /// A case that has called no real model is left with no file.
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let (none, mut latest) = (Request::default(), HashMap::new());
        let exchanges = self.exchanges.iter().zip(1..).map(
            |(Exchange { turn, agent, model, request, reply, after_calls }, number)| {
                let before = latest.insert(agent, request).unwrap_or(&none);
                let earlier = shared(before, request);
                Written {
                    turn: *turn,
                    agent: agent.clone(),
                    model: model.to_string(),
                    system: if_changed(&before.system, &request.system),
                    tools: if_changed(&before.tools, &request.tools),
                    settings: if_changed(&before.settings, &request.settings),
                    earlier_messages: if_changed(&0, &earlier),
                    messages: request.messages[earlier..].to_vec(),
                    reply: reply.clone(),
                    after_calls: if_changed(&number, after_calls),
                }
            },
        );
        let file = File { date: self.date.iso(), exchanges: exchanges.collect() };
        let saved = match file.exchanges.is_empty() {
            true if path.exists() => fs::remove_file(path),
            true => Ok(()),
            false => {
                let text = HEADING.to_owned() + &to_yaml(&file)?;
                fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, text))
            }
        };
        saved.map_err(|source| Error::File { path: path.into(), source })
    }
}

fn if_changed<T: Clone + PartialEq>(before: &T, now: &T) -> Option<T> {
    (before != now).then(|| now.clone())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde_json::{Value, json};

    use super::{file_name, to_yaml};

    #[test]
    fn names_that_look_alike_have_files_of_their_own() {
        let long = "x".repeat(60);
        let names = ["a refund", "A refund", "a-refund", "../a refund", "返金", "返品", &long, &(long.clone() + "y")];
        assert_eq!(file_name(names[0]), "a-refund.yaml");
        assert!(names.map(file_name).iter().all_unique());
        assert!(names.map(file_name).iter().all(|name| name.is_ascii() && !name.contains('/') && name.len() < 70));
    }

    #[test]
    fn any_text_comes_back_as_it_was() {
        let long = "word ".repeat(30);
        let pieces = [
            "",
            " ",
            "\n",
            "\r\n",
            "\t",
            "a",
            "no",
            "1e3",
            "0x1f",
            "~",
            "- ",
            ": ",
            " #",
            "---",
            "'\"\\",
            "\0\u{1b}",
            "\u{85}\u{2028}\u{feff}",
            "é😀",
            &long,
        ];
        for text in itertools::iproduct!(pieces, pieces, pieces).map(|(a, b, c)| [a, b, c].concat()) {
            let value = json!([{ "text": text, "list": [text] }]);
            assert_eq!(serde_saphyr::from_str::<Value>(&to_yaml(&value).unwrap()).ok(), Some(value));
        }
    }
}
