//! Chooses the mock for each call of a tool.

use everthread_app::cases::Mock;
use everthread_core::json::Object;
use serde_json::Value;

/// Each with whether it has been used.
pub(crate) struct Mocks(Vec<(Mock, bool)>);

#[derive(Debug, PartialEq)]
pub(crate) enum Mocked {
    No,
    As(Result<Value, String>),
    /// The tool has mocks, and none for these arguments. It must not run all the same.
    NotForThese,
}

impl Mocks {
    pub(crate) fn new(mocks: &[Mock]) -> Self {
        Self(mocks.iter().map(|mock| (mock.clone(), false)).collect())
    }

    /// Those that fit are used in order, and the last of them again and again.
    pub(crate) fn take(&mut self, tool: &str, args: &Object) -> Mocked {
        let mut found = Mocked::No;
        for (mock, is_used) in self.0.iter_mut().filter(|(mock, _)| mock.call.tool == tool) {
            if mock.call.fits_args(args) {
                found = Mocked::As(mock.outcome.clone());
                if !std::mem::replace(is_used, true) {
                    break;
                }
            } else if found == Mocked::No {
                found = Mocked::NotForThese;
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use everthread_app::cases::{CallPattern, Mock};
    use everthread_core::json::Object;

    use super::{Mocked, Mocks};

    #[test]
    fn mocks_that_fit_are_used_in_order_and_the_last_repeats() {
        let args = |id: &str| Object::from_iter([("id".into(), id.into())]);
        let mock =
            |id, n: u8| Mock { call: CallPattern { tool: "find".into(), args: args(id) }, outcome: Ok(n.into()) };
        let mut mocks = Mocks::new(&[mock("a", 1), mock("b", 2), mock("a", 3)]);
        let taken = ["a", "a", "b", "a"].map(|id| mocks.take("find", &args(id)));
        assert_eq!(taken, [1, 3, 2, 3].map(|n| Mocked::As(Ok(n.into()))));
        assert_eq!(
            [mocks.take("find", &args("c")), mocks.take("other", &args("a"))],
            [Mocked::NotForThese, Mocked::No]
        );
    }
}
