//! The contract for long-term memory.

use everthread_core::{
    memory::{Memory, MemoryStatus::*, Namespace},
    time::Micros,
    user::{Owners, User},
};
use everthread_store::{
    Batch, Embedding, Error, MemoryFilter,
    MemoryWrite::{self, *},
    Store,
};

use super::Place;

pub(crate) fn fact(id: &str, user: &str, content: &str) -> Memory {
    Memory {
        id: id.into(),
        namespace: Namespace { name: format!("user={user}"), user: Some(user.into()), tenant: None },
        identity: id.into(),
        keys: Vec::new(),
        content: content.into(),
        data: Default::default(),
        confidence: 1.0,
        tags: vec![format!("tag \0{id}")],
        status: Active,
        supersedes: None,
        forgets: None,
        created_at: Micros(1),
        updated_at: Micros(i64::from(id.as_bytes()[0])),
    }
}

fn of(user: &str) -> MemoryFilter {
    MemoryFilter { namespace: Some(format!("user={user}")), ..MemoryFilter::new(Owners::ALL, Active, 10) }
}

async fn write(store: &dyn Store, writes: impl Into<Vec<MemoryWrite>>) -> Result<(), Error> {
    store.commit(Batch { memories: writes.into(), ..Batch::default() }).await
}

fn ids(found: impl IntoIterator<Item = Memory>) -> String {
    found.into_iter().map(|memory| memory.id.to_string()).collect()
}

pub(crate) async fn a_memory_write_on_stale_reads_is_a_conflict(place: &impl Place) {
    let store = place.open().await;
    let (old, rival) = (fact("a", "ann", "tea"), Memory { identity: "a".into(), ..fact("b", "ann", "coffee") });
    write(&*store, [Insert(old.clone())]).await.unwrap();
    for stale in [
        Insert(rival.clone()),
        Update(old.clone(), Candidate),
        Delete("a".into(), Candidate),
        Expect("b".into(), Active),
    ] {
        assert!(matches!(write(&*store, [stale]).await, Err(Error::Conflict)));
    }
    let retired = Memory { status: Superseded, ..old.clone() };
    write(&*store, [Expect("a".into(), Active), Update(retired.clone(), Active), Insert(rival.clone())]).await.unwrap();
    assert_eq!(store.memories().active_like(&old).await.unwrap(), Some(rival));
    assert_eq!(store.memories().get(&old.id).await.unwrap(), Some(retired));
}

pub(crate) async fn memories_are_listed_newest_first_within_a_filter(place: &impl Place) {
    let store = place.open().await;
    let candidate = Memory { status: Candidate, ..fact("d", "ann", "") };
    write(&*store, [fact("a", "ann", ""), fact("b", "ann", ""), fact("c", "ben", ""), candidate].map(Insert))
        .await
        .unwrap();
    let all = || MemoryFilter::new(Owners::ALL, Active, 10);
    let cases = [
        (all(), 0, "cba"),
        (MemoryFilter::new(Owners::ALL, Active, 1), 1, "b"),
        (MemoryFilter::new(Owners::ALL, Candidate, 10), 0, "d"),
        (of("ann"), 0, "ba"),
        (MemoryFilter { owners: User::named("ben").reach(), ..all() }, 0, "c"),
        (MemoryFilter { tags: vec!["tag \0a".into()], ..all() }, 0, "a"),
        (MemoryFilter { since: Some(Micros(98)), until: Some(Micros(98)), ..all() }, 0, "b"),
    ];
    for (filter, offset, expected) in cases {
        assert_eq!(ids(store.memories().list(&filter, offset).await.unwrap()), expected, "{filter:?}");
    }
}

pub(crate) async fn words_find_the_active_memories_of_one_namespace(place: &impl Place) {
    let store = place.open().await;
    let facts =
        [fact("a", "ann", "Likes green teas\0"), fact("b", "ann", "Owns a green car"), fact("c", "ben", "Green tea")];
    write(&*store, facts.map(Insert)).await.unwrap();
    let find = async |words| {
        let found = store.memories().matching(&of("ann"), words).await.unwrap();
        assert!(found.iter().all(|(_, score)| *score > 0.0));
        ids(found.into_iter().map(|(memory, _)| memory))
    };
    assert_eq!(find("green TEA").await, "ab");
    assert_eq!(find("\" NEAR( * x:y | !z ' \0").await, "");
    assert_eq!(find("").await, "");
    write(&*store, [Delete("a".into(), Active)]).await.unwrap();
    assert_eq!(find("green tea").await, "b");
}

pub(crate) async fn vectors_find_the_nearest_memories_of_one_model(place: &impl Place) {
    let store = place.open().await;
    let facts = [fact("a", "ann", ""), fact("b", "ann", ""), fact("c", "ann", ""), fact("d", "ben", "")];
    let vector = |model: &str, vector: [f32; 2]| Embedding { model: model.into(), vector: vector.into() };
    let embeddings =
        [vector("m", [0.0, 2.0]), vector("m", [3.0, 4.0]), vector("old", [1.0, 0.0]), vector("m", [1.0, 0.0])];
    write(&*store, facts.clone().map(Insert)).await.unwrap();
    let embed = |(fact, embedding): (&Memory, _)| Embed { id: fact.id.clone(), of: fact.updated_at, embedding };
    write(&*store, facts.iter().zip(embeddings).map(embed).collect::<Vec<_>>()).await.unwrap();
    write(&*store, [Embed { id: "c".into(), of: Micros(0), embedding: vector("m", [1.0, 0.0]) }]).await.unwrap();

    let found = store.memories().nearest(&of("ann"), &vector("m", [1.0, 0.0])).await.unwrap();
    let found: Vec<_> = found.iter().map(|(memory, cosine)| format!("{} {cosine:.2}", memory.id)).collect();
    assert_eq!(found, ["b 0.60", "a 0.00"]);
    assert_eq!(ids(store.memories().unembedded(&of("ann"), "m").await.unwrap()), "c");
}

pub(crate) async fn a_rare_word_outweighs_common_ones_with_or_without_accents(place: &impl Place) {
    let store = place.open().await;
    let contents = ["It is the cat", "It is the dog", "Will runs a CAFÉ", "It is the fox", "Mail ann@example.org"];
    let facts = ["a", "b", "c", "d", "e"].into_iter().zip(contents).map(|(id, text)| Insert(fact(id, "ann", text)));
    write(&*store, Vec::from_iter(facts)).await.unwrap();
    for (words, best) in [("is the cafe", "c"), ("will", "c"), ("running", "c"), ("example", "e")] {
        let found = store.memories().matching(&MemoryFilter { limit: 1, ..of("ann") }, words).await.unwrap();
        assert_eq!(ids(found.into_iter().map(|(memory, _)| memory)), best, "{words:?}");
    }
}

pub(crate) async fn vectors_that_cannot_be_compared_are_close_to_nothing(place: &impl Place) {
    let store = place.open().await;
    let vectors = [&[1.0, 1e-40][..], &[0.0, 0.0], &[1.0, 0.0, 0.0], &[f32::NAN, 1.0], &[]];
    let embedding = |vector: &[f32]| Embedding { model: "m".into(), vector: vector.into() };
    for (id, vector) in ["a", "b", "c", "d", "e"].into_iter().zip(vectors) {
        let fact = fact(id, "ann", "");
        let embed = Embed { id: id.into(), of: fact.updated_at, embedding: embedding(vector) };
        write(&*store, [Insert(fact), embed]).await.unwrap();
    }
    for (to, best) in [(&[1.0, 0.0][..], 1.0), (&[0.0, 0.0], 0.0), (&[f32::INFINITY, 0.0], 0.0), (&[], 0.0)] {
        let found = store.memories().nearest(&of("ann"), &embedding(to)).await.unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|(_, cosine)| *cosine)), [best, 0.0, 0.0, 0.0, 0.0], "{to:?}");
    }
}

pub(crate) async fn words_are_found_in_any_script_and_only_in_the_scope_asked_for(place: &impl Place) {
    let store = place.open().await;
    let contents = [
        "東京都に住んでいます",
        "Большой ЧАЙНИК",
        "ชอบกินข้าวผัด",
        "Die Straße ÄRGER-1",
        "서울에서 산다",
        "हिन्दी बोलती है",
    ];
    let ids_and_contents = ["a", "b", "c", "d", "e", "f"].into_iter().zip(contents);
    write(&*store, Vec::from_iter(ids_and_contents.map(|(id, text)| Insert(fact(id, "ann", text))))).await.unwrap();
    let shared =
        Memory { namespace: Namespace { name: "all".into(), user: None, tenant: None }, ..fact("h", "", "strasse") };
    write(&*store, [Insert(fact("g", "ben", "strasse")), Insert(shared)]).await.unwrap();
    let find = async |filter, query| {
        ids(store.memories().matching(&filter, query).await.unwrap().into_iter().map(|hit| hit.0))
    };
    let queries = [
        ("東京", "a"),
        ("чайник", "b"),
        ("ข้าวผัด", "c"),
        ("STRASSE", "d"),
        ("a\u{308}rger", "d"),
        ("서울", "e"),
        ("हिन्दी", "f"),
    ];
    for (query, expected) in queries {
        assert_eq!(find(of("ann"), query).await, expected, "{query}");
    }
    let all = || MemoryFilter::new(Owners::ALL, Active, 10);
    let within = |name: &str| MemoryFilter { namespace: Some(name.into()), ..all() };
    let bens = |filter| MemoryFilter { owners: User::named("ben").reach(), ..filter };
    for (filter, expected) in
        [(all(), "ghd"), (bens(all()), "g"), (bens(of("ann")), ""), (within("all"), "h"), (within(""), "")]
    {
        assert_eq!(find(filter.clone(), "straße").await, expected, "{filter:?}");
    }
}
