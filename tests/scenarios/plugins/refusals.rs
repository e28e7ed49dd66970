use memo_testkit::Host;
use memo_testkit::plugins::{hostile, patched};

use super::serving;
use crate::support::{assert_mentions, digest, one_post, plugin, serve};

#[test]
fn what_is_no_plugin_is_refused_with_the_reason_and_nothing_changes() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    let before = (serving(&host), digest(&host));
    let text = |source| wat::parse_str(source).unwrap();
    let clock =
        r#"(component (import "wasi:clocks/wall-clock@0.2.0" (instance (export "now" (func)))))"#;
    let table =
        "(component (core module $m (table 1000000 funcref)) (core instance (instantiate $m)))";
    let whole = hostile("");

    for (wasm, reason) in [
        (Vec::new(), "not a WASM file"),
        (b"#!/bin/sh".into(), "not a WASM file"),
        (vec![0; (16 << 20) + 1], "16 MiB"),
        (whole[..whole.len() / 2].into(), "does not compile"),
        (text("(module)"), "core WASM module"),
        (text("(component)"), "does not fit the contract"),
        (text(r#"(component (import "clock" (func)))"#), "clock"),
        (text(clock), "imports wasi:clocks/wall-clock@0.2.0"),
        (text(table), "table"),
        (hostile("contract=2"), "contract version 2"),
        (
            patched(&whole, "@1.1.0", "@2.0.0"),
            "contract version 2.0.0",
        ),
        (hostile("describe=loop"), "fuel"),
        (hostile("describe=memory"), "memory"),
        (hostile("name=\x1b[2J"), "plain text"),
    ] {
        for verb in ["check", "swap"] {
            assert_mentions(plugin(&host, verb, &wasm).error(), &["is refused", reason]);
        }
    }
    assert_mentions(
        host.run(&["plugin", "swap", "absent.wasm"]).error(),
        &["cannot read absent.wasm"],
    );
    assert_eq!((serving(&host), digest(&host)), before);
    assert_mentions(
        host.run(&["plugin", "rollback"]).error(),
        &["no previous plugin"],
    );
}

#[test]
fn a_swap_needs_a_running_host() {
    let host = Host::offline();
    assert_mentions(
        plugin(&host, "swap", &hostile("")).error(),
        &["no memo-host is running"],
    );
    assert!(!host.data_dir().exists());
}
