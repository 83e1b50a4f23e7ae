//! What `before_tool` and `after_tool` may say of a call, and what is stored of that.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{WrongShape, read};
use crate::{
    id::{CallId, InterruptId},
    json::Object,
    present,
    text::excerpt,
};

const BEFORE: WrongShape = WrongShape("nothing, {args: object}, {deny: text} or {ask: text, by?: roles}");
const SOME_ROLE: WrongShape = WrongShape("a role or a list of roles in `by`, or leave that out to ask the owner");
const AFTER: WrongShape = WrongShape("nothing or {result}");
/// How much of a reason or a request is kept. A request is rewritten with the thread's head.
const MAX_TEXT_CHARS: usize = 2000;

/// What one `before_tool` has decided.
#[derive(Debug, PartialEq)]
pub enum ToolVerdict {
    Pass { args: Option<Object>, request: Option<ConsentRequest> },
    Deny(String),
}

/// A hook's request for consent to a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsentRequest {
    pub message: String,
    /// The roles that may answer. With none, the thread's owner does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<String>,
}

/// The terms on which all the `before_tool` hooks have let a call pass.
///
/// It is stored before anybody is asked about the call. A hook may answer differently each time, and what was approved
/// must be what runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screening {
    pub call: CallId,
    /// In the place of the model's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Object>,
    /// No two are for the same roles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<ConsentRequest>,
    /// The interrupt whose answer gave the arguments that the hooks saw, if those were not the model's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<InterruptId>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Before {
    #[serde(deserialize_with = "present")]
    args: Option<Object>,
    #[serde(deserialize_with = "present")]
    deny: Option<String>,
    #[serde(deserialize_with = "present")]
    ask: Option<String>,
    by: Option<Roles>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Roles {
    One(String),
    Several(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct After {
    #[serde(deserialize_with = "present")]
    result: Option<Value>,
}

impl ToolVerdict {
    /// Reads what `before_tool` has returned. `deny` outweighs all else in it.
    pub fn read(returned: Value) -> Result<Self, WrongShape> {
        let cut = |text: String| excerpt(&text, MAX_TEXT_CHARS).into_owned();
        match read(returned, BEFORE)? {
            Before { deny: Some(reason), .. } => Ok(Self::Deny(cut(reason))),
            Before { ask: None, by: Some(_), .. } => Err(BEFORE),
            Before { args, ask, by, .. } => {
                let by = by.map(Roles::checked).transpose()?.unwrap_or_default();
                Ok(Self::Pass { args, request: ask.map(|message| ConsentRequest { message: cut(message), by }) })
            }
        }
    }
}

impl Roles {
    /// An empty list reads as "nobody", and would mean "the owner".
    fn checked(self) -> Result<Vec<String>, WrongShape> {
        let roles = match self {
            Self::One(role) => vec![role],
            Self::Several(roles) => roles,
        };
        if roles.is_empty() || roles.iter().any(|role| role.trim().is_empty()) { Err(SOME_ROLE) } else { Ok(roles) }
    }
}

impl Screening {
    /// One that changes and asks nothing.
    pub fn of(call: CallId) -> Self {
        Self { call, args: None, requests: Vec::new(), edit: None }
    }

    /// Adds a request. Those for the same people become one, since one answer settles them all.
    pub fn ask(&mut self, request: ConsentRequest) {
        match self.requests.iter_mut().find(|earlier| earlier.by == request.by) {
            Some(earlier) => earlier.message.extend(["\n", &request.message]),
            None => self.requests.push(request),
        }
    }

    /// Whether it changes the arguments, or asks for consent.
    pub fn sets_terms(&self) -> bool {
        self.args.is_some() || !self.requests.is_empty()
    }
}

/// Reads what `after_tool` has returned: the result that takes the place of the tool's, if any.
pub fn replaced_result(returned: Value) -> Result<Option<Value>, WrongShape> {
    read(returned, AFTER).map(|After { result }| result)
}
