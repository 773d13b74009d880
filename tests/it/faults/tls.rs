use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;

use testbed::{Port, Postgres, Rabbit, Receiver, Stack, Timer, certify_localhost};

use super::{launch, sends_go_on};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn both_servers_are_reached_over_tls_and_an_untrusted_certificate_is_refused() {
    let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
    let [authority, certificate, key] = certify_localhost(folder.path()).unwrap();
    let config = format!(
        "listeners.ssl.1 = 127.0.0.1:{port}\nssl_options.certfile = {}\nssl_options.keyfile = {}",
        certificate.display(),
        key.display()
    );
    let (rabbit, postgres) = tokio::join!(Rabbit::start_with(None, &config), postgres_with_tls(&certificate, &key));
    let rabbit = rabbit.unwrap();
    let stack = Stack::new(postgres.database(), Some(rabbit.broker()), Timer::Ttl);
    let verified = format!("{}?sslmode=verify-full", postgres.url().replace("127.0.0.1", "localhost"));
    let wary = launch(&stack).set("amqp_url", format!("amqps://guest:guest@localhost:{port}/%2f"));
    let trusting = wary.clone().set("database_url", format!("{verified}&sslrootcert={}", authority.display()));

    let punctual = trusting.clone().env("SSL_CERT_FILE", authority.display()).start().await;
    punctual.wait_for_log("consuming from RabbitMQ").await;
    sends_go_on(&punctual, &Receiver::start().await).await;
    let in_the_clear = "SELECT count(*) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                        WHERE application_name = 'punctual' AND NOT ssl";
    assert_eq!(postgres.psql(in_the_clear).await.unwrap(), "0");

    trusting.start().await.wait_for_log("UnknownIssuer").await;
    wary.set("database_url", verified).spawn().wait_for_log("UnknownIssuer").await;
}

async fn postgres_with_tls(certificate: &Path, key: &Path) -> Postgres {
    let mut postgres = Postgres::start().await.unwrap();
    let data = postgres.folder().join("data");
    for file in [certificate, key] {
        let copy = data.join(file.file_name().unwrap());
        fs::copy(file, &copy).unwrap();
        chown(&copy, Some(data.metadata().unwrap().uid()), None).unwrap();
    }
    postgres.psql("ALTER SYSTEM SET ssl = on").await.unwrap();
    postgres.restart().await.unwrap();
    postgres
}
