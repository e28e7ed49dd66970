//! Errors name their remedy and never the password, and TLS is as strict as the URL asks.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use memo_testkit::{Host, Outcome, Postgres, free_port};

use super::{assert_equals_fresh_export, export, follow, grow, postgres, report};
use crate::support::{assert_mentions, one_post, serve};

#[track_caller]
fn to(host: &Host, url: &str) -> Outcome {
    let outcome = host.run(&["export", "--to", url, "--debug-level", "1"]);
    assert!(!outcome.stderr.contains("hunter"), "{outcome:?}");
    outcome
}

#[test]
fn the_password_comes_from_the_url_or_the_variable_and_is_never_shown() {
    let database = postgres!();
    let mut host = Host::synced(&serve(&one_post().0));
    let bare = database.url_of("memo", "postgres");
    for (url, words) in [
        (database.url_of("memo:hunter3", "postgres"), "PGPASSWORD"),
        (bare.clone(), "PGPASSWORD"),
        (database.url_of("memo:hunter2", "nothing"), "createdb"),
        (
            database.url_of("memo:a@hunter2", "postgres"),
            "authentication failed",
        ),
        (
            database.url().replace("memo:hunter2@", "") + "?user=me@corp&password=hunter2",
            "me@corp",
        ),
        (database.url() + "?colour=red", "colour"),
        (database.url() + "?sslmode=always", "verify-full"),
        (
            database.url().replace("postgres://", "mysql://"),
            "neither a height nor a URL",
        ),
        (
            format!("postgres://memo:hunter2@127.0.0.1:{}/x", free_port()),
            "check that it runs",
        ),
    ] {
        assert_mentions(to(&host, &url).error(), &[words]);
    }
    for flag in ["", "--from=", "--follow=", "--format="] {
        let misplaced = host.run(&["export", &format!("{flag}{}", database.url())]);
        assert!(misplaced.error().contains("--to") && !misplaced.stderr.contains("hunter"));
    }
    // It takes connections, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "postgres://memo:hunter2@{}/x?connect_timeout=1",
        silent.local_addr().unwrap()
    );
    assert_mentions(to(&host, &url).error(), &["does not answer"]);

    database.rows("CREATE USER \"me@corp\" SUPERUSER PASSWORD 'hunter@/?#:5'");
    to(&host, &database.url_of("me@corp:hunter@/?#:5", "postgres")).text();
    let port = &database.rows("SHOW port")[0];
    to(&host, &format!("postgres://127.0.0.1/postgres?port={port}&user=memo&password=hunter2&gssencmode=disable")).text();

    to(
        &host,
        &format!(
            " {} ",
            database
                .url_of("memo:%68unter2", "postgres")
                .replace("postgres:", "postgresql:")
        ),
    )
    .text();
    fs::write(host.folder().join(".env"), "PGPASSWORD=hunter2\r\n").unwrap();
    to(&host, &bare).text();
    assert!(!host.run(&["export", "--help"]).text().contains("hunter"));
    host.set("PGPASSWORD", "hunter3");
    assert_mentions(
        to(&host, &bare).error(),
        &["password authentication failed"],
    );
    to(&host, &database.url()).text();
}

#[test]
fn flags_that_do_not_go_together_are_named() {
    let host = Host::offline();
    let url = format!("postgres://127.0.0.1:{}/x", free_port());
    for (flags, words) in [
        (&["--follow"][..], "add --to postgres://"),
        (&["--to", "5", "--schema", "x"], "add --to postgres://"),
        (&["--to", &url, "--kind", "post"], "leave out"),
        (&["--to", &url, "--format", "csv"], "leave out"),
        (&["--to", &url, "--follow"], "holds no index"),
    ] {
        assert_mentions(host.run(&[&["export"], flags].concat()).error(), &[words]);
    }
}

#[test]
fn a_user_needs_only_a_schema_of_its_own_and_foreign_tables_are_left_alone() {
    let database = postgres!();
    let host = Host::synced(&serve(&one_post().0));
    database
        .rows("CREATE USER bot PASSWORD 'hunter4'; ALTER USER bot SET statement_timeout = '30s'");
    let url = database.url_of("bot:hunter4", "postgres");
    assert_mentions(
        to(&host, &url).error(),
        &["permission denied", "GRANT CREATE"],
    );
    database.rows("CREATE SCHEMA memo AUTHORIZATION bot");
    to(&host, &url).text();

    for (name, words) in [
        ("actions", "already exists"),
        ("cursor", "not as an export left it"),
        ("posts", "already exists"),
    ] {
        database.rows(&format!(
            "CREATE SCHEMA {name}; CREATE TABLE {name}.{name} AS SELECT 7 AS mine"
        ));
        assert_mentions(
            export(&host, &database, &["--schema", name]).error(),
            &[words, "--schema"],
        );
        assert_eq!(database.rows(&format!("TABLE {name}.{name}")), ["7"]);
    }
    database.rows("UPDATE memo.cursor SET format = 2");
    assert_mentions(to(&host, &url).error(), &["format 2", "upgrade"]);
    database.rows("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
    assert_mentions(
        to(&host, &database.url_of("memo:hunter2", "latin")).error(),
        &["LATIN1", "UTF8"],
    );
}

#[test]
fn a_full_disk_ends_one_run_and_is_waited_out_by_a_follower() {
    let database = postgres!();
    let mut chain = one_post().0;
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    report(&host, &database);
    database.rows(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER disk BEFORE INSERT ON memo.actions FOR EACH ROW EXECUTE FUNCTION refuse()",
    );
    node.reorg(0, &grow(&mut chain, 2, 10));
    host.wait_for_tip(&node);
    assert_mentions(export(&host, &database, &[]).error(), &["free space"]);
    let exporter = follow(&host, &database);
    exporter.wait_for_log("free space");
    database.rows("DROP TRIGGER disk ON memo.actions");
    database.wait_for_tip(&node);
    assert_equals_fresh_export(&host, &database);
}

/// Makes NAME.pem for 127.0.0.1, and NAME.key.
fn certify(host: &Host, name: &str, flags: &str) -> [String; 2] {
    let request = format!(
        "req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -out {name}.pem -keyout {name}.key {flags}"
    );
    let made = Command::new("openssl")
        .args(request.split_whitespace())
        .current_dir(host.folder())
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    ["pem", "key"]
        .map(|kind| fs::read_to_string(host.folder().join(format!("{name}.{kind}"))).unwrap())
}

fn serve_with(database: &mut Postgres, [certificate, key]: [String; 2]) {
    database.write("data/server.crt", &certificate);
    database.write("data/server.key", &key);
    database.rows("ALTER SYSTEM SET ssl = on");
    database.crash();
    database.resume();
}

#[test]
fn tls_checks_as_much_as_sslmode_asks() {
    let mut database = postgres!();
    let node = serve(&one_post().0);
    let (host, url) = (Host::synced(&node), database.url());
    let with = |query: &str| to(&host, &format!("{url}?{query}"));
    assert_mentions(with("sslmode=require").error(), &["turn on ssl"]);

    let [own, _] = ["own", "stranger"].map(|name| certify(&host, name, ""));
    let signed = certify(
        &host,
        "signed",
        "-CA own.pem -CAkey own.key -addext basicConstraints=CA:FALSE",
    );
    for certificate in [own, signed] {
        serve_with(&mut database, certificate);
        for query in [
            "",
            "sslmode=disable",
            "sslmode=require&channel_binding=require",
            "sslmode=verify-full&sslrootcert=own.pem",
        ] {
            with(query).text();
        }
        for query in [
            "sslmode=verify-full",
            "sslmode=require&sslrootcert=stranger.pem",
        ] {
            assert_mentions(with(query).error(), &["certificate", "sslrootcert"]);
        }
        let by_name = |mode| {
            to(
                &host,
                &format!(
                    "{}?sslmode={mode}&sslrootcert=own.pem",
                    url.replace("127.0.0.1", "localhost")
                ),
            )
        };
        by_name("verify-ca").text();
        assert_mentions(by_name("verify-full").error(), &["localhost"]);
    }
    assert_mentions(
        with("sslmode=verify-ca&sslrootcert=missing.pem").error(),
        &["cannot read", "missing.pem"],
    );
    let _exporter = follow(&host, &database);
    database.wait_for("SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'memo-host'", "t");
}
