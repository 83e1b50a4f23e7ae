use everthread_core::job::EventType;

use crate::fixture::Fixture;

const SECRET: &str = "whsec_aHVudGVyMmh1bnRlcjJodW50ZXIy";

fn webhook(url: &str, secret: &str, more: &str) -> String {
    format!("[[webhooks]]\nurl = '{url}'\nsecret = '{secret}'\n{more}\n")
}

#[test]
fn a_webhook_takes_every_event_unless_it_names_some() {
    let toml = webhook("https://a.example/x", "${KEY}", "") + &webhook("http://b", SECRET, "events = ['run.failed']");
    let webhooks = Fixture::new().toml(&toml).env("KEY", SECRET).app().config.webhooks;
    assert_eq!((&*webhooks[0].events, &*webhooks[1].events), (&EventType::ALL[..], &[EventType::RunFailed][..]));
    assert_eq!(webhooks[0].receiver().label(), "https://a.example");
}

#[test]
fn a_mistake_is_reported_with_its_place_and_without_a_secret() {
    let good = webhook("http://a/hunter2", SECRET, "");
    for (toml, place, words) in [
        (webhook("ftp://a/hunter2", SECRET, ""), ":2", "an HTTP address"),
        (webhook("http://a", "hunter2", ""), ":3", "`whsec_` and then Base64"),
        (webhook("http://a", "whsec_hunter2!", ""), ":3", "`whsec_` and then Base64"),
        (webhook("http://a", "whsec_hunter2A", ""), ":3", "at least 16 bytes"),
        (webhook("http://a", SECRET, "events = ['run.faild']"), ":4", "run.failed"),
        (webhook("http://a", SECRET, "events = []"), ":4", "remove the key"),
        ("[[webhooks]]\nurl = 'http://a'".into(), ":1", "`secret`"),
        (good.repeat(2), ":6", "the same address as on line 2"),
    ] {
        let (_, problems) = Fixture::new().toml(&toml).reports(&[(place, words)]);
        assert!(!problems[0].render(false).contains("hunter2"), "{}", problems[0].render(false));
    }
}
