//! The web page's files. `web-demo/tests` drives the page itself in a browser.

use memo_testkit::Host;

use crate::support::{one_post, serve};

#[test]
fn the_page_is_served_with_its_types_tags_and_policy_even_without_a_node() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node);
    node.stop();
    host.start();

    for (path, content_type) in [
        ("/", "text/html; charset=utf-8"),
        ("/assets/main.js", "text/javascript; charset=utf-8"),
        ("/assets/styles/theme.css", "text/css; charset=utf-8"),
        ("/assets/logo.svg", "image/svg+xml"),
        (
            "/memo-decoder/generated/memo-decoder.wasm",
            "application/wasm",
        ),
    ] {
        let reply = host.request("HEAD", path, &[]);
        assert_eq!(reply.status, 200, "{path}");
        assert_eq!(reply.header("content-type"), Some(content_type));
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'; script-src 'self' 'wasm-unsafe-eval';"));
        assert!(policy.ends_with("; frame-ancestors 'none'"));

        let tag = reply.header("etag").unwrap();
        let status = |tag| host.request("HEAD", path, &[("if-none-match", tag)]).status;
        assert_eq!((status(tag), status("\"other\"")), (304, 200), "{path}");
    }
}

#[test]
fn nothing_but_its_files_is_served() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    for path in ["/assets/", "/assets/missing.js", "/assets/../Cargo.toml"] {
        assert_eq!(host.get(path).status, 404, "{path}");
    }
    assert_eq!(host.request("POST", "/", &[]).status, 405);
}
