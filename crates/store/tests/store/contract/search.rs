//! The contract for finding threads by their words.

use std::sync::Arc;

use everthread_core::{
    id::Seq,
    message::{Lane, Message, Part, Role},
    thread::ThreadChange,
    user::Owners,
};
use everthread_store::{Store, ThreadFilter};

use super::{Place, commit, fork, history, purge, rewind, routed, saying, update, user};

fn all() -> ThreadFilter {
    ThreadFilter { limit: 9, ..ThreadFilter::default() }
}

pub(crate) fn titled(mut change: ThreadChange, title: &str) -> ThreadChange {
    change.thread.title = Some(title.into());
    change
}

async fn found_within(store: &dyn Store, owners: &Owners, filter: &ThreadFilter, text: &str) -> (String, usize) {
    let page = store.search(owners, filter, text).await.unwrap();
    (page.items.iter().map(|found| found.thread.id.as_str()).collect(), page.total)
}

/// The ids of the threads that have the words.
pub(crate) async fn found(store: &dyn Store, text: &str) -> String {
    found_within(store, &Owners::ALL, &all(), text).await.0
}

pub(crate) async fn a_search_needs_all_its_words_in_the_title_or_the_visible_messages(place: &impl Place) {
    let store = place.open().await;
    let mut a = titled(saying(saying(routed("a", "ann"), "Two refunds, please"), "For the Café\0order"), "Billing");
    a.say(
        &Lane::ROOT,
        Message::new(Role::Assistant, vec![Part::Reasoning("thought".into()), Part::Text("Done".into())]),
    );
    a.say(&Lane::ROOT, Message { silent: true, ..Message::from_text(Role::User, "whispered") });
    a.say(&Lane::ROOT, Message::from_text(Role::System, "instructed"));
    a.say(&Lane::ROOT, Message::from_text(Role::Tool, "returned"));
    a.enqueue(Arc::new(Message::from_text(Role::User, "waiting")));
    let many = Vec::from_iter((0..240).map(|n| n.to_string())).join(" ");
    commit(&*store, a).await;
    commit(&*store, saying(saying(routed("b", "ann"), "No refund. 東京タワーへ行く, Straße"), &many)).await;

    for (text, expected) in [
        ("REFUND", "ba"),
        ("order cafe refunded billing done waiting", "a"),
        ("billing", "a"),
        ("東京 strasse タワー", "b"),
        ("京都", ""),
        ("fund", ""),
        ("billing strasse", ""),
        ("thought", ""),
        ("whispered", ""),
        ("instructed", ""),
        ("returned", ""),
        ("\"refund\"* -billing \0 %'\\", "a"),
        ("refund OR billing", ""),
        ("% _ *", ""),
        ("", ""),
        (&many, "b"),
        (&format!("{many} q"), ""),
    ] {
        assert_eq!(found(&*store, text).await, expected, "{text}");
    }
    let part = ThreadFilter { part: Some("ILLIN".into()), ..all() };
    assert_eq!(store.threads().list(&Owners::ALL, &part).await.unwrap().total, 1);
}

pub(crate) async fn a_search_stays_within_its_owners_and_its_filter(place: &impl Place) {
    let store = place.open().await;
    let mut tagged = saying(routed("a", "ann"), "tea");
    tagged.thread.tags.push("red".into());
    let tagged = commit(&*store, tagged).await;
    for (id, owner) in [("b", "acme/ann"), ("c", "acme/ben"), ("d", "zeta/ann")] {
        commit(&*store, saying(routed(id, owner), "tea")).await;
    }
    let acme = Owners::in_tenant("acme".into());
    for (owners, filter, expected, total) in [
        (user("acme/ann").reach(), all(), "b", 1),
        (user("ben").reach(), all(), "", 0),
        (acme.clone(), all(), "cb", 2),
        (Owners::ALL, ThreadFilter { tag: Some("red".into()), ..all() }, "a", 1),
        (Owners::ALL, ThreadFilter { limit: 2, offset: 1, ..all() }, "cb", 4),
        (Owners::ALL, ThreadFilter { offset: usize::MAX, ..all() }, "", 4),
    ] {
        let found = found_within(&*store, &owners, &filter, "tea").await;
        assert_eq!(found, (expected.into(), total), "{owners:?} {filter:?}");
    }
    let mut change = update(&tagged);
    change.move_to("acme".into());
    commit(&*store, change).await;
    assert_eq!(found_within(&*store, &acme, &all(), "tea").await.0, "cba");
    assert_eq!(found_within(&*store, &user("ann").reach(), &all(), "tea").await.0, "");
}

pub(crate) async fn a_search_follows_every_change_at_once(place: &impl Place) {
    let store = &*place.open().await;
    let held = async || {
        let mut held = Vec::new();
        for word in ["old", "new", "one", "two", "three", "four", "five", "six"] {
            held.extend(found(store, word).await.contains('a').then_some(word));
        }
        held.join(" ")
    };
    let queue = |change: &mut ThreadChange, text| change.enqueue(Arc::new(Message::from_text(Role::User, text)));
    let thread = commit(store, titled(saying(saying(routed("a", "ann"), "one"), "two"), "old")).await;
    assert_eq!(held().await, "old one two");

    let (earlier, mut change) = (history(store, &thread).await, titled(update(&thread), "new"));
    change.delete_message(&earlier.entries()[0].message().unwrap().id, &earlier);
    change.update_message(&earlier.entries()[1], Message::from_text(Role::User, "three"));
    let (joining, dropped) = (queue(&mut change, "four"), queue(&mut change, "five"));
    let mut change = update(&commit(store, change).await);
    assert_eq!(held().await, "new three four five");

    change.delete_queued(&dropped);
    change.join(&[joining]);
    let thread = commit(store, saying(update(&commit(store, change).await), "six")).await;
    assert_eq!(held().await, "new three four six");

    commit(store, fork("b", &thread, &history(store, &thread).await)).await;
    let mut deletion = update(&rewind(store, &thread, 3).await);
    assert_eq!(held().await, "new three");

    deletion.thread.deleting = true;
    let thread = commit(store, deletion).await;
    assert_eq!(held().await, "");
    purge(store, &thread).await;
    let successor = commit(store, saying(routed("a", "ann"), "one")).await;
    assert_eq!(held().await, "one");
    purge(store, &successor).await;
    commit(store, routed("a", "ann")).await;
    assert_eq!((held().await, found(store, "new three four six").await), (String::new(), "b".into()));
}

pub(crate) async fn text_that_goes_while_a_search_indexes_it_is_not_found_afterwards(place: &impl Place) {
    let store = &*place.open().await;
    for round in 0..20 {
        let filler = String::from_iter((0..round * 100).map(|n| format!(" w{n}")));
        let change = saying(saying(routed(&round.to_string(), "ann"), &format!("secret{filler}")), "secret");
        let thread = commit(store, change).await;
        let (history, mut change) = (history(store, &thread).await, update(&thread));
        change.delete_message(&history.entries()[0].message().unwrap().id, &history);
        change.rewind(history.get(Seq(2)).unwrap(), None, &history);
        tokio::join!(found(store, "secret"), found(store, "secret"), commit(store, change));
        assert_eq!(found(store, "secret").await, "");
    }
}

pub(crate) async fn a_search_indexes_many_threads_and_long_ones_to_their_ends(place: &impl Place) {
    let store = place.open().await;
    let mut changes = Vec::from_iter((0..450).map(|n| saying(routed(&n.to_string(), "ann"), "tea")));
    let padding = ".".repeat(300_000);
    let long = (0..9).fold(routed("long", "ann"), |change, n| saying(change, &format!("tea w{n} {padding}")));
    changes.insert(300, long);
    store.commit(changes.iter().collect()).await.unwrap();
    assert_eq!(found_within(&*store, &Owners::ALL, &all(), "tea").await.1, 451);
    assert_eq!(found(&*store, "w0 w1 w2 w3 w4 w5 w6 w7 w8").await, "long");
}

pub(crate) async fn a_snippet_is_the_original_text_around_a_match(place: &impl Place) {
    let store = place.open().await;
    let (words, letters) = (|n| "filler ".repeat(n), |n| "あ".repeat(n));
    let messages = [
        format!("{}<b>Crème</b> BRÛLÉES {}the end", words(60), words(60)),
        "Only crème".into(),
        format!("{}東京{}", letters(400), letters(400)),
    ];
    let change = titled(routed("a", "ann"), "Only desserts");
    commit(&*store, messages.iter().fold(change, |change, text| saying(change, text))).await;
    for (text, expected) in [
        ("brulee creme", format!("…{}<b>Crème</b> BRÛLÉES {}filler…", words(5), words(13))),
        ("end", format!("…{}the end", words(21))),
        ("filler", format!("{}filler…", words(21))),
        ("creme", "Only crème".into()),
        ("only", "Only crème".into()),
        ("only dessert", "Only desserts".into()),
        ("東京", format!("…{}東京{}…", letters(58), letters(100))),
    ] {
        assert_eq!(store.search(&Owners::ALL, &all(), text).await.unwrap().items[0].snippet, expected, "{text}");
    }
}
