//! A `tools/` folder, and an agent's `tools` key, which picks from it.

use std::{collections::BTreeMap, path::Path};

use crate::files::{Field, Folder, Problem, Severity, code};
use crate::settings::McpServer;
use crate::suggest;
use crate::tools::{
    Builtin, CodeTool, Implied, Tool,
    tool::{MAX_NAME, is_valid_name},
};

/// One `tools/` folder.
pub(crate) struct ToolFolder {
    /// `None` for a file whose name has been reported.
    tools: BTreeMap<String, Option<CodeTool>>,
    /// The MCP servers, which are listed like shared tools.
    servers: Vec<String>,
}

impl ToolFolder {
    /// Lists the `tools/` in `dir`.
    pub(crate) fn scan(folder: &Folder, dir: &Path) -> Self {
        let mut tools = BTreeMap::<String, Option<CodeTool>>::new();
        for entry in folder.list(&dir.join("tools")).into_iter().filter(|entry| !entry.is_dir) {
            let Some(name) = code::stem(&entry.name) else { continue };
            if !is_valid_name(name) {
                let help = format!(
                    "name the file with up to {MAX_NAME} of `A-Z a-z 0-9 _ -`, or start it with `_` if it is no tool"
                );
                folder.report(Problem::error(&entry.path, format!("`{name}` cannot name a tool"), help));
                tools.insert(name.into(), None);
            } else if let Some(Some(first)) = tools.get(name) {
                let message = format!("the tool `{name}` is also defined by {}", first.file.display());
                folder.report(Problem::error(&entry.path, message, "rename or remove one of the two files"));
            } else {
                tools.insert(name.into(), Some(CodeTool { name: name.into(), file: entry.path }));
            }
        }
        Self { tools, servers: Vec::new() }
    }

    pub(crate) fn with_servers(self, servers: &[McpServer]) -> Self {
        Self { servers: servers.iter().map(|server| server.name.clone()).collect(), ..self }
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = Tool> {
        self.tools.values().flatten().cloned().map(Tool::Code)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.tools.contains_key(name) || self.has_server(name)
    }

    pub(crate) fn has_server(&self, name: &str) -> bool {
        self.servers.iter().any(|server| server == name)
    }

    /// Reads an agent's `tools` key, and returns the built-in tools and those of these that it adds to its `own`.
    pub(crate) fn pick(&self, field: Field<'_>, own: &Self) -> Option<Vec<Tool>> {
        let mut listed = Vec::new();
        field.list(|item| {
            let name = item.text()?.trim().to_owned();
            if listed.contains(&name) {
                item.report(Severity::Warning, format!("`{name}` is listed twice"), "remove one");
                return None;
            }
            listed.push(name.clone());
            self.pick_one(item, &name, own)
        })
    }

    fn pick_one(&self, item: Field<'_>, name: &str, own: &Self) -> Option<Tool> {
        if self.has_server(name) {
            let Some(code) = own.tools.get(name).or(self.tools.get(name)) else { return Some(Tool::Mcp(name.into())) };
            let file = code.as_ref()?.file.display();
            return item.reject(format!("`{name}` is both an MCP server and {file}"), "rename one of them");
        }
        if McpServer::split(name).is_some_and(|(server, tool)| self.has_server(server) && !tool.is_empty()) {
            return Some(Tool::Mcp(name.into()));
        }
        let (shared, own_tool) = (self.tools.get(name), own.tools.get(name));
        let builtin = Builtin::named(name).filter(|builtin| !builtin.gives_way() || shared.or(own_tool).is_none());
        match (shared, own_tool, builtin) {
            (None, None, Some(builtin)) => Some(Tool::Builtin(builtin)),
            (_, Some(code), Some(_)) | (Some(code), _, Some(_)) => {
                let file = code.as_ref()?.file.display();
                item.reject(format!("`{name}` is both a built-in tool and {file}"), "rename the file")
            }
            (Some(shared), None, None) => shared.clone().map(Tool::Code),
            (None, Some(_), None) => None,
            (Some(shared), Some(own), None) => {
                let (shared, own) = (shared.as_ref()?.file.display(), own.as_ref()?.file.display());
                let help = "rename one file, or take the name off this list to use the agent's own";
                item.reject(format!("the tool `{name}` is defined by both {shared} and {own}"), help)
            }
            (None, None, None) => match Implied::named(name) {
                Some(tool) => item.reject(
                    format!("`{name}` cannot be listed"),
                    format!("take it off this list: an agent gets it from {}", tool.origin()),
                ),
                None => item.reject(format!("unknown tool `{name}`"), self.help_for(name, own)),
            },
        }
    }

    fn help_for(&self, name: &str, own: &Self) -> String {
        if name.contains([',', ' ']) {
            return "write several tools as a list with commas: `[one, two]`".into();
        }
        let files = self.tools.keys().chain(own.tools.keys()).chain(&self.servers).map(String::as_str);
        match suggest::nearest(
            McpServer::split(name).map_or(name, |(server, _)| server),
            files.chain(Builtin::ALL.map(Builtin::name)),
        ) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("add `tools/{name}.py`, `.js`, `.mjs` or `.ts` to the app folder"),
        }
    }
}
