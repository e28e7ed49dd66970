//! `memo-host hide`, against every route.

use itertools::Itertools;
use memo_testkit::script::wire;
use memo_testkit::{Account, ChainBuilder, EventStream, Host, NodeConfig, SimNode, Txid};

use super::address;
use crate::support::{assert_mentions, digest, serve};

/// All that is to be hidden has this in it.
const SECRET: &str = "zzsecret";
const LEVEL: &str = "post postparent postchild like name profile profilepic follow mute room poll polloption pollvote processerror ptx topicsummary";

struct Scene {
    chain: ChainBuilder,
    /// Others' posts and poll, which stay.
    kept: [Txid; 3],
    hidden: Vec<Txid>,
}

impl Scene {
    /// Account 1 does one of everything, and account 0 the rest.
    fn new() -> Self {
        let (mut chain, [host, guest]) = (ChainBuilder::new(1), [0, 1].map(Account::new));
        let post = chain.memo(&host, 0x0c, &[b"open", b"fine #tag"]);
        let poll = chain.memo(&host, 0x10, &[&[1], &[1], b"fine?"]);
        let option = chain.memo(&host, 0x13, &[&wire(poll), b"fine"]);
        chain.memo(&host, 0x06, &[&guest.key_hash()]);
        let (text, key) = (
            format!("{SECRET} #tag #{SECRET} {}", address(0)),
            host.key_hash(),
        );
        let (text, secret) = (text.as_bytes(), SECRET.as_bytes());
        let actions: [(u8, &[&[u8]]); 17] = [
            (0x02, &[text]),
            (0x01, &[secret]),
            (0x05, &[secret]),
            (0x0a, &[secret]),
            (0x03, &[&wire(post), text]),
            (0x04, &[&wire(post)]),
            (0x06, &[&key]),
            (0x0b, &[&wire(post), text]),
            (0x0c, &[b"open", text]),
            (0x0c, &[secret, text]),
            (0x0d, &[b"open"]),
            (0x10, &[&[1], &[1], text]),
            (0x13, &[&wire(poll), text]),
            (0x14, &[&wire(option), text]),
            (0x20, &[&key, text]),
            (0x24, &[&key, text]),
            (0x26, &[&key, secret]),
        ];
        let hidden = actions
            .map(|(code, fields)| chain.tx(&guest).memo(code, fields).pay(&host, 700).send());
        let answer = chain.memo(&host, 0x03, &[&wire(hidden[0]), b"fine answer"]);
        chain.memo(&host, 0x0b, &[&wire(hidden[0])]);
        chain.memo(&host, 0x04, &[&wire(hidden[0])]);
        chain.mine();
        Self {
            chain,
            kept: [post, poll, answer],
            hidden: hidden.into(),
        }
    }

    /// The URLs whose replies show the secret, or an action that nothing else refers to.
    fn leaks(&self, host: &Host) -> Vec<String> {
        let document = host.json("/v1/openapi.json");
        let psf = "/posts/recent /posts/by/{address} /posts/following/{address} /posts/notifications/{address} \
            /posts/{txid}/thread /profile/recent /profile/newest-post/{address} /topics /topics/{topic}/posts /search \
            /polls/{txid} /polls/{txid}/options /polls/{txid}/votes";
        let level = LEVEL.split(' ').cartesian_product(["{txid}", "{address}"]);
        let paths = (document["paths"].as_object().unwrap().keys())
            // A coin names its transaction, and shows nothing of it.
            .filter(|it| *it != "/v1/events" && !it.contains("coins"))
            .cloned()
            .chain(psf.split(' ').map(String::from))
            .chain(level.map(|(entity, key)| format!("/level/{entity}/{key}")));
        let values = [
            (
                "{txid}",
                self.kept
                    .iter()
                    .chain(&self.hidden)
                    .map(Txid::to_string)
                    .collect(),
            ),
            ("{address}", vec![address(0), address(1)]),
            ("{topic}", vec!["open".into(), SECRET.into()]),
            ("{tag}", vec!["tag".into(), SECRET.into()]),
        ];
        let urls =
            paths.flat_map(
                |path| match values.iter().find(|(name, _)| path.contains(name)) {
                    Some((name, values)) => {
                        values.iter().map(|it| path.replace(name, it)).collect()
                    }
                    None => vec![path],
                },
            );
        let urls =
            urls.cartesian_product(["q=zzs&replies=include", "q=zzs&type=mention&format=atom"]);
        let txids = self.hidden[1..].iter().map(Txid::to_string);
        let signs = [SECRET.into(), const_hex::encode(SECRET)]
            .into_iter()
            .chain(txids)
            .collect_vec();
        let leaks = urls
            .map(|(url, query)| format!("{url}?{query}"))
            .filter(|url| {
                let reply = host.get(url);
                assert!(reply.status < 500, "{url}: {reply:?}");
                // A merkle branch has the txids of its neighbours.
                let signs = if url.contains("proofs") {
                    &signs[..2]
                } else {
                    &signs
                };
                reply.status == 200
                    && signs
                        .iter()
                        .any(|it| reply.body.contains(it) && !url.contains(it))
            });
        leaks.collect()
    }

    fn streamed(&self, host: &Host, node: &SimNode) -> String {
        format!(
            "{:?}",
            EventStream::open(host, "fromHeight=0").until_block(node.tip())
        )
    }
}

#[test]
fn an_address_or_its_transactions_leave_every_route_and_come_back() {
    let scene = Scene::new();
    let node = SimNode::start(NodeConfig::default(), scene.chain.blocks());
    let mut host = Host::new(&node).with("BROADCAST", true);
    host.sync(&node);
    let (shown, before) = (scene.leaks(&host), digest(&host));
    assert!(shown.len() > 150, "{}", shown.len());
    let exported = host.run(&["export"]).text().to_owned();

    for entries in [address(1).to_uppercase(), scene.hidden.iter().join(", ")] {
        host.run(&["hide", "add", &entries]).text();
        assert_eq!(scene.leaks(&host), [""; 0]);
        assert!(!scene.streamed(&host, &node).contains(SECRET));
        for txid in scene.kept {
            host.json(&format!("/v1/posts/{txid}"));
        }
        assert_eq!(
            (digest(&host), host.run(&["export"]).text()),
            (before.clone(), &*exported)
        );

        host.run(&["hide", "remove", &entries]).text();
        assert_eq!(scene.leaks(&host), shown);
        assert!(scene.streamed(&host, &node).contains(SECRET));
    }
}

#[test]
fn an_open_stream_is_reset_and_then_hears_nothing_of_it() {
    let mut scene = Scene::new();
    let node = serve(&scene.chain);
    let host = Host::synced(&node);
    let mut stream = EventStream::open(&host, "");
    host.run(&["hide", "add", &address(1)]).text();
    assert_eq!(stream.next().unwrap().name, "reset");

    let [_, last] = [1, 0].map(|user| {
        let txid = scene.chain.memo(&Account::new(user), 0x02, &[b"pending"]);
        node.add_to_mempool(&scene.chain.transaction(txid));
        txid
    });
    let mut events = stream.until_action("pending", last);
    events.extend(stream.until_block(node.mine(&mut scene.chain).hash()));
    assert_eq!(
        Vec::from_iter(events.iter().flat_map(|it| it.txid())),
        [last; 2]
    );
}

#[test]
fn the_list_is_kept_by_a_stopped_host_and_in_backups_and_bad_entries_change_nothing() {
    let scene = Scene::new();
    let node = serve(&scene.chain);
    let mut host = Host::synced(&node);
    let post = scene.kept[0].to_string();
    assert_mentions(
        host.run(&["hide", "add", &post, "nonsense"]).error(),
        &["nonsense", "neither a txid"],
    );
    assert_eq!(host.run(&["hide", "list"]).text(), "");
    host.run(&["hide", "add", &post.to_uppercase()]).text();
    host.stop();
    host.run(&["hide", "add", &address(1)]).text();
    host.run(&["backup", "saved"]).text();

    let mut restored = Host::new(&node);
    restored
        .run(&["restore", host.folder().join("saved").to_str().unwrap()])
        .text();
    restored.sync(&node);
    assert_eq!(
        restored.run(&["hide", "list"]).text(),
        format!("{post}\n{}\n", address(1))
    );
    assert_eq!(restored.get(&format!("/v1/posts/{post}")).status, 404);
    assert_eq!(scene.leaks(&restored), [""; 0]);
}
