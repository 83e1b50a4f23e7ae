//! `examples/orders`, as its README tells it.

use super::*;

#[tokio::test]
async fn the_orders_example_fills_a_basket_parks_survives_a_crash_and_ships() {
    needs!("python3", "node");
    let (folder, input) = (Folder::example("orders"), json!({ "packing_seconds": 0.1 }));
    let (mut server, client) = folder.serve("dev").await;
    for (said, reply) in [
        ("Hello", "AI: We sell: teapot, oolong, cup."),
        ("A teapot and some oolong", "AI: In your basket: teapot, oolong."),
    ] {
        let values = client.using("basket").wait_with("demo", json!({ "message": said })).await.ok();
        assert_eq!(transcript(&values).pop().unwrap(), reply);
    }
    let checkout = client.using_workflow("checkout");
    let park = async || checkout.stream_with("demo", input.clone()).await.finish().await.all("interrupt");
    assert_eq!(checkout.resume("demo", &park().await, "deny").await.finish().await.output()["status"], "unpaid");
    let interrupts = park().await;
    server.signal(Signal::KILL);
    server.exited().await;

    let (_server, client) = folder.serve("dev").await;
    let checkout = client.using_workflow("checkout");
    let stream = checkout.resume("demo", &interrupts, "once").await.finish().await;
    let receipt = &stream.output()["receipt"];
    assert_has(receipt, json!({ "amount": 101.5, "approved_by": "local" }));
    let shipped = format!("AI: Order {} is on its way.", text_of(&receipt["order"]));
    assert_eq!(client.transcript("demo").await.pop().unwrap(), shipped);
    assert_eq!(checkout.wait_with("demo", input).await.ok(), json!({ "status": "empty" }));
}
