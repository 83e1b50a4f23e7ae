//! What is said in a turn, and how the mock model says it.

use std::{sync::LazyLock, time::Duration};

use serde::Deserialize;

pub(crate) const PROMPT: &str = "You help customers with their orders.";
pub(crate) const QUESTION: &str = "Where is my order?";
pub(crate) const TOKEN_INTERVAL: Duration = Duration::from_millis(20);

/// How often the agentic script calls its tool in a turn.
pub(crate) const TOOL_ROUNDS: usize = 5;
/// How much has been said on its thread before that.
pub(crate) const THREAD_BYTES: usize = 300_000;

const WORDS: &str = "your order left our depot on the day and is now with a van that will be at door by noon so we can \
    track it for you if any part of box has not come in time send us note to get one more sent out free";

/// The answer's 200 tokens: words in a fixed order with no period, so that a lost or repeated stretch shows.
pub(crate) static TOKENS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let rest = (1..200).map(|_| format!(" {}", words[random.usize(..words.len())]));
    std::iter::once("Hello".to_owned()).chain(rest).collect()
});

pub(crate) static ANSWER: LazyLock<String> = LazyLock::new(|| TOKENS.concat());

/// Its name is also that of the model that follows it, and of the agent that uses this model.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Script {
    /// The whole answer in one write.
    Burst,
    /// A burst whose tokens come in a new order each time, for a store that keeps equal texts once.
    Shuffled,
    /// A token every [`TOKEN_INTERVAL`].
    Paced,
    /// One token, and the others paced once the model is released.
    Held,
    /// A call of `lookup_order`, and after its result a burst.
    Tool,
    /// [`TOOL_ROUNDS`] calls of `writeTodos`, one after another, and then a burst.
    Agentic,
    /// A burst, on a server that also has the handlers and workflows in `bench/app`.
    Code,
}

impl Script {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Burst => "burst",
            Self::Shuffled => "shuffled",
            Self::Paced => "paced",
            Self::Held => "held",
            Self::Tool => "tool",
            Self::Agentic => "agentic",
            Self::Code => "code",
        }
    }
}
