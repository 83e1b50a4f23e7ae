//! `readSkill`: instructions that cost no tokens until the model asks for them.

use async_trait::async_trait;
use everthread_app::Skill;
use everthread_core::{display::StepDisplay, json::Object};
use serde_json::json;

use super::{CallContext, Output, Tool, ToolError, spec, text_arg};
use crate::catalog::Checked;

struct ReadSkill;

pub(super) fn tool(skills: &[Skill]) -> Checked {
    let mut description = String::from("Read a skill's instructions before you do a task that it covers. The skills:");
    for skill in skills {
        description += &format!("\n- {}: {}", skill.name, skill.description);
    }
    let file =
        json!({ "type": "string", "description": "One of the skill's other files, if its instructions name one." });
    let properties = json!({ "name": { "type": "string" }, "file": file });
    Checked::builtin(spec("readSkill", description, properties, &["name"]), ReadSkill)
}

#[async_trait]
impl Tool for ReadSkill {
    fn is_idempotent(&self) -> bool {
        true
    }

    fn display(&self, args: &Object) -> Option<StepDisplay> {
        StepDisplay::new(Some("read"), Some(&format!("Reading the skill {}", text_arg(args, "name"))))
    }

    async fn call(&self, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
        let (skills, name) = (&context.agent.definition.skills, text_arg(&args, "name"));
        let Some(skill) = skills.iter().find(|skill| skill.name == name) else {
            return Ok(unknown("skill", name, skills.iter().map(|skill| &skill.name)));
        };
        Ok(match text_arg(&args, "file").trim_start_matches("./") {
            "" | "SKILL.md" => skill.body.as_str().into(),
            file => skill
                .files
                .get(file)
                .map_or_else(|| unknown("file", file, skill.files.keys()), |text| text.as_str().into()),
        })
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Output {
    format!("Unknown {kind}: {name}. Available: {}", known.map(String::as_str).collect::<Vec<_>>().join(", ")).into()
}
