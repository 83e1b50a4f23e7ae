//! `examples/invoices`, as its README tells it.

use super::*;

const BOOKED: [&str; 3] = [
    "Booked SF-3009 of Slowboat Freight: 240.00 EUR",
    "Booked ML-2041 of Mistvale Leaf Traders: 1123.50 EUR",
    "Booked KK-77 of Kiln & Kettle Pottery: 576.00 EUR",
];

async fn serve(folder: &Folder) -> (Process, Client) {
    let (server, client) = folder.serve("dev").await;
    (server, client.bearer(folder.read(".everthread/local-token").trim()))
}

/// Attaches the samples to a message on a new thread, and starts the workflow there.
async fn submit(folder: &Folder, client: &Client) -> (ApiThread, ApiRun) {
    let thread = client.create("mailroom").await;
    let attachments = ["freight.txt", "leaves.txt", "pots.txt"]
        .map(|name| attachment(name, "text/plain", folder.read(&format!("samples/{name}"))));
    thread.send(json!({ "role": "user", "content": "Please book these.", "attachments": attachments })).await.ok();
    let body = json!({ "route": "/invoices#workflow", "input": {}, "thread_id": thread.id, "if_busy": "enqueue" });
    (thread, client.submit_run(body).await)
}

async fn bookings(thread: &ApiThread) -> usize {
    thread.messages("").await.iter().filter(|message| message["name"] == "book").count()
}

/// Makes the change that the README shows as a diff.
fn edit_workflow(folder: &Folder) {
    let readme = folder.read("README.md");
    let diff =
        Vec::from_iter(readme.lines().skip_while(|line| *line != "```diff").skip(1).take_while(|line| *line != "```"));
    let without = |sign: char| {
        Vec::from_iter(diff.iter().filter(|line| !line.starts_with(sign)).map(|line| &line[1..])).join("\n")
    };
    folder.edit("agents/invoices/workflow.py", &without('+'), &without('-'));
}

#[tokio::test]
async fn the_invoices_example_reads_files_asks_about_one_and_survives_a_deploy() {
    needs!("python3");
    let folder = Folder::example("invoices");
    let (mut server, client) = serve(&folder).await;
    let (thread, run) = submit(&folder, &client).await;
    let asked = run.rested().await["interrupts"][0].take();
    assert_says(&asked["value"]["detail"]["question"], "KK-77 says 756.00, but net and tax make 576.00");
    eventually("the other two are booked", async || bookings(&thread).await == 2).await;
    server.signal(Signal::INT);
    server.exited().await;

    edit_workflow(&folder);
    let (kept, renamed) = (folder.path().join("agents/invoices"), folder.path().join("agents/bills"));
    std::fs::rename(&kept, &renamed).unwrap();
    folder.fails("check --store", &format!("{} is waiting", run.id)).await;
    std::fs::rename(&renamed, &kept).unwrap();
    folder.succeeds("check --store").await;

    let (_server, client) = serve(&folder).await;
    let (thread, run) = (thread.through(&client), run.through(&client));
    assert_eq!(thread.resume([answer(&asked, "less")]).await.refusal(), 400);
    thread.resume([answer(&asked, 576)]).await.ok();
    assert_eq!(run.rested().await["output"], json!(BOOKED));
    assert_eq!((client.runs("route=/reader%23agent").await.len(), bookings(&thread).await), (3, 3));

    let (thread, run) = submit(&folder, &client).await;
    thread.resume([answer(&run.rested().await["interrupts"][0], 576)]).await.ok();
    assert_eq!(run.rested().await["output"][2], format!("{}, due 2027-04-01", BOOKED[2]));
}
