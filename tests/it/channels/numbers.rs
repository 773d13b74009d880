//! A number in `data` reaches the receiver with the digits that its caller wrote.

use testbed::{Receiver, Stack};

testbed::on_both_databases!(a_price_and_a_long_id_keep_their_digits);

async fn a_price_and_a_long_id_keep_their_digits(stack: Stack) {
    let receiver = Receiver::start().await;
    let config = format!(
        "[channels.json]\nkind = 'http'\nurl = '{}'\n\
         json = {{ text = '{{{{ data.price }}}} for {{{{ data.n }}}}' }}\n\
         [channels.hook]\nkind = 'webhook'\nurl = '{}'",
        receiver.url("/json"),
        receiver.url("/hook")
    );
    let punctual = stack.punctual(env!("CARGO_BIN_EXE_punctual")).config(config).start().await;
    const DATA: &str = r#"{"price":19.90,"n":12345678901234567890123}"#;
    for (index, (channel, expected)) in
        [("json", "19.90 for 12345678901234567890123"), ("hook", DATA)].iter().enumerate()
    {
        let body = format!(r#"{{"channel": "{channel}", "content": "x", "delay": "0s", "data": {DATA}}}"#);
        punctual.request("POST", "/api/notifications").body(body).await.expect(201);
        let received = receiver.wait_for(index + 1).await[index].text();
        assert!(received.contains(expected), "{received}");
    }
}
