use everthread_core::ledger::Price;

use crate::fixture::Fixture;

const MODEL: &str = "model = 'local/m'\n[providers.local]\nbase_url = 'http://localhost'\n";

#[test]
fn a_cached_token_with_no_price_of_its_own_costs_what_input_does() {
    let toml = format!("{MODEL}models.m.price = {{ input = 2.5, output = 15, cache_read = 0.25 }}");
    let price = Fixture::new().toml(&toml).agent().models[0].profile.price;
    assert_eq!(price, Some(Price { input: 2.5, output: 15.0, cache_read: 0.25, cache_write: 2.5 }));
}

#[test]
fn a_wrong_price_is_reported_with_its_place() {
    for (price, words) in [
        ("{ input = 1 }", "`output`"),
        ("{ input = -1, output = 1 }", "`input`"),
        ("{ input = nan, output = 1 }", "out of range"),
        ("{ input = '$2', output = 1 }", "`input`"),
        ("{ input = 1, output = 1, cache_raed = 1 }", "`cache_read`"),
        ("3", "`price`"),
    ] {
        Fixture::new().toml(&format!("{MODEL}models.m.price = {price}")).reports(&[("everthread.toml:4", words)]);
    }
}

#[test]
fn a_wrong_budget_is_reported_with_its_place() {
    for (budget, words) in [
        ("per = 'team', period = 'day', tokens = 1", "tenant"),
        ("per = 'user', period = 'week', tokens = 1", "month"),
        ("per = 'user', tokens = 1", "`period`"),
        ("per = 'user', period = 'day'", "`cost`"),
        ("per = 'user', period = 'day', tokens = -1", "`tokens`"),
        ("per = 'user', period = 'day', tokens = 1, cost = 1", "not both"),
        ("per = 'app', period = 'day', tokens = 1, id = 'a'", "no `id`"),
        ("per = 'tenant', period = 'day', tokens = 1, tenant = 'a'", "names it in `id`"),
    ] {
        Fixture::new().toml(&format!("\nbudgets = [{{ {budget} }}]")).reports(&[("everthread.toml:2", words)]);
    }
}

#[test]
fn a_budget_of_cost_needs_a_price_for_every_model_that_can_be_called() {
    let budget = "[[budgets]]\nper = 'app'\nperiod = 'day'\ncost = 5";
    let priced = Fixture::new().toml(&format!("{MODEL}models.m.price = {{ input = 0, output = 0 }}\n{budget}"));
    priced.app();
    let helper = "---\ndescription: Helps.\nmodel: local/other\n---\nHelp.";
    priced.file("agents/chat/subagents/helper/agent.md", helper).reports(&[("toml:5", "local/other has no price")]);
}

#[test]
fn a_retention_of_zero_says_to_leave_the_key_out() {
    for zero in ["'0d'", "'0'", "0"] {
        Fixture::new().toml(&format!("[retention]\nthreads = {zero}")).reports(&[("toml:2", "leave the key out")]);
    }
}

#[test]
fn a_retention_in_m_is_refused_since_minutes_would_delete_what_months_would_keep() {
    Fixture::new().toml("[retention]\nthreads = '3m'").reports(&[("toml:2", "minutes or months")]);
    let retention = Fixture::new().toml("[retention]\nthreads = '3 months'").app().config.retention.unwrap();
    assert_eq!(retention.threads.as_secs() / 86_400, 91);
}
