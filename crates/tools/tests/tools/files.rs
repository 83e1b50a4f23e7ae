//! What the file tools do alike on a thread's files and in a workspace.

use everthread_core::file::FilePath;
use everthread_tools::{
    FileTool::{EditFile, ListDir, ReadFile, RunBash, WriteFile},
    mime_type_of,
};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::bench::{Bench, assert_fails};

fn edit(old: &str, new: &str) -> Value {
    json!({ "path": "a", "oldText": old, "newText": new })
}

#[tokio::test]
async fn a_written_file_is_read_and_listed() {
    for bench in Bench::both() {
        assert_eq!(bench.call(ListDir, json!({})).await, Ok(json!([])));
        let wrote = bench.call(WriteFile, json!({ "path": "notes/é.txt", "content": "né\n" })).await;
        assert_eq!(wrote, Ok(json!("wrote 4 bytes to notes/é.txt")));
        bench.put("notes/deep/b", "");
        bench.put("notes.md", "");
        assert_eq!(bench.call(ReadFile, json!({ "path": "./notes/../notes/é.txt" })).await, Ok(json!("né\n")));
        assert_eq!(bench.call(ListDir, json!({})).await, Ok(json!(["notes", "notes.md"])));
        assert_eq!(bench.call(ListDir, json!({ "path": "notes/" })).await, Ok(json!(["deep", "é.txt"])));
    }
}

#[tokio::test]
async fn a_path_of_the_wrong_kind_is_refused() {
    for bench in Bench::both() {
        bench.put("d/f", "kept");
        for (tool, path, words) in [
            (ReadFile, "no/file", "no/file does not exist"),
            (ReadFile, "d", "d is a folder"),
            (ReadFile, "a\0b", "control character"),
            (ListDir, "no", "no does not exist"),
            (ListDir, "d/f", "not a folder"),
            (WriteFile, "d", "d is a folder"),
            (WriteFile, "", "is a folder"),
            (WriteFile, "d/f/g", "not a folder"),
        ] {
            assert_fails(bench.call(tool, json!({ "path": path, "content": "" })).await, words);
        }
        assert_eq!(bench.get("d/f").unwrap(), "kept");
    }
    assert_fails(Bench::thread().call(ReadFile, json!({ "path": "../a" })).await, "leaves the thread's files");
}

#[tokio::test]
async fn a_range_is_headed_by_its_lines() {
    for bench in Bench::both() {
        bench.put("a", "\u{feff}one\r\ntwo\nthree");
        let read =
            |start: Value, end: Value| bench.call(ReadFile, json!({ "path": "a", "startLine": start, "endLine": end }));
        assert_eq!(read(json!(null), json!(1)).await, Ok(json!("[a lines 1-1 of 3]\none\r\n")));
        assert_eq!(read(json!(2.0), json!(1e30)).await, Ok(json!("[a lines 2-3 of 3]\ntwo\nthree")));
        assert_fails(read(json!(4), json!(null)).await, "whose last line is 3");
        assert_fails(read(json!(3), json!(2)).await, "endLine 2 is before startLine 3");
    }
}

#[tokio::test]
async fn following_the_hints_reads_all_of_a_large_file() {
    let bench = Bench::thread();
    let text = format!("{}{}\nend", "a short line\n".repeat(30_000), "€".repeat(200_000));
    bench.put("a", &text);
    let (mut args, mut read) = (json!({ "path": "a" }), String::new());
    loop {
        let page = bench.call(ReadFile, args).await.unwrap();
        let (_, body) = page.as_str().unwrap().split_once('\n').unwrap();
        let Some((shown, hint)) = body.split_once("[cut at 256 KiB") else { break read.push_str(body) };
        let numbers: Vec<usize> = hint.split([' ', ']']).filter_map(|word| word.parse().ok()).collect();
        let shown = if numbers.len() == 2 { shown.strip_suffix('\n').unwrap() } else { shown };
        assert!((1..=256 << 10).contains(&shown.len()) && read.len() < text.len());
        read.push_str(shown);
        args = json!({ "path": "a", "startLine": numbers[0], "startColumn": numbers.get(1) });
    }
    assert!(read == text);
}

#[tokio::test]
async fn binary_data_is_named_and_other_encodings_are_shown_but_not_edited() {
    for bench in Bench::both() {
        bench.put("b.png", b"\x89PNG\r\n\x1a\n\0");
        bench.put("a", b"caf\xe9");
        let said = "[b.png is a binary file of 9 bytes, which cannot be shown as text]";
        assert_eq!(bench.call(ReadFile, json!({ "path": "b.png" })).await, Ok(json!(said)));
        assert_eq!(bench.call(ReadFile, json!({ "path": "a" })).await, Ok(json!("caf\u{fffd}")));
        assert_fails(bench.call(EditFile, edit("c", "d")).await, "not UTF-8");
    }
}

#[tokio::test]
async fn an_edit_needs_one_match_unless_it_replaces_all() {
    for bench in Bench::both() {
        bench.put("a", "x\nooo\nx\n");
        assert_fails(bench.call(EditFile, edit("x", "y")).await, "at lines 1 and 3");
        assert_fails(bench.call(EditFile, edit("oo", "y")).await, "more than once");
        assert_fails(bench.call(EditFile, edit("z", "y")).await, "not found");
        assert_fails(bench.call(EditFile, edit("", "y")).await, "oldText is empty");
        assert_eq!(bench.call(EditFile, edit("ooo", "é")).await, Ok(json!("replaced 1 occurrence in a at line 2")));
        let all = json!({ "path": "a", "oldText": "x", "newText": "xx", "replaceAll": true });
        assert_eq!(bench.call(EditFile, all).await, Ok(json!("replaced 2 occurrences in a")));
        assert_eq!(bench.get("a").unwrap(), "xx\né\nxx\n");
    }
}

#[tokio::test]
async fn an_edit_keeps_a_files_bom_and_line_ends() {
    for bench in Bench::both() {
        bench.put("a", "\u{feff}one\r\ntwo\r\nthree\r\nodd\nend\r\n");
        assert_eq!(
            bench.call(EditFile, edit("two\nthree", "2\n3")).await,
            Ok(json!("replaced 1 occurrence in a at line 2"))
        );
        bench.call(EditFile, edit("end\r\n", "4\r\n")).await.unwrap();
        assert_eq!(bench.get("a").unwrap(), "\u{feff}one\r\n2\r\n3\r\nodd\n4\r\n");
    }
}

#[tokio::test]
async fn parallel_edits_lose_nothing() {
    for bench in Bench::both() {
        bench.put("a", "abcdefgh");
        let edits = ('a'..='h').map(|c| bench.call(EditFile, edit(&c.to_string(), &c.to_uppercase().to_string())));
        assert!(join_all(edits).await.iter().all(Result::is_ok));
        assert_eq!(bench.get("a").unwrap(), "ABCDEFGH");
    }
}

#[test]
fn a_type_comes_from_the_extension() {
    let types = ["a.PNG", "a.json", "a.ts", "png"].map(|path| mime_type_of(&FilePath::parse(path).unwrap()));
    assert_eq!(types, ["image/png", "application/json", "text/plain", "application/octet-stream"]);
}

#[test]
fn a_label_is_one_short_line() {
    let label = |command: String| RunBash.label(json!({ "command": command }).as_object().unwrap());
    assert_eq!(label("ls\n  -l".into()), "Run ls -l");
    assert!(label("é".repeat(500)).chars().count() <= 120);
}
