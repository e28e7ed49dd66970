//! Tags and mentions.

use memo_decoder::{KeyHash, Network};
use serde_json::Value;

use crate::harness::*;

#[test]
fn a_tag_is_found_in_any_script_and_in_no_url() {
    let cases: Vec<(String, Vec<String>)> =
        serde_json::from_str(include_str!("../../../../tests/data/tags.json")).unwrap();
    for (text, mut tags) in cases {
        let mut index = Index::default();
        let post = index.post(0, &text);
        tags.sort();
        assert_eq!(
            Vec::from_iter(
                index
                    .all("/v1/tags/top", 2)
                    .iter()
                    .map(|it| it["name"].clone())
            ),
            tags,
            "{text}"
        );
        for tag in tags {
            let typed = escaped(&format!(" #{}", tag.to_uppercase()));
            assert_eq!(
                txids(&index.all(format!("/v1/tags/{typed}/posts"), 9)),
                [post]
            );
        }
    }
}

#[test]
fn a_text_of_tags_or_addresses_writes_no_more_for_being_longer() {
    let words: [fn(u32) -> String; 2] = [|it| format!("#t{it} "), |it| address(it) + " "];
    for word in words {
        let writes = [2_000, 100_000].map(|bytes| {
            let text = String::from_iter(
                (0..)
                    .flat_map(|it| word(it).into_bytes())
                    .take(bytes)
                    .map(char::from),
            );
            let mut index = Index::default();
            let post = index.sign(0, &[memo(POST, &[text.as_bytes()])]);
            index.add(&post)
        });
        // A long text closes its search group.
        assert!(writes[1] <= writes[0] + 2, "{writes:?}");
    }
}

#[test]
fn an_address_in_any_spelling_is_a_mention_and_is_listed_only_when_asked_for() {
    let (mut index, full) = (Index::default(), address(1));
    let bare = full.split(':').nth(1).unwrap();
    let key = [&[0x6f][..], &hash(1)].concat();
    let legacy = memo_testkit::bitcoin::base58::encode_check(&key);
    let spellings = [
        format!("hi @{full}!"),
        bare.into(),
        full.to_uppercase(),
        format!("({legacy}) {bare}"),
    ];
    let mut posts = Vec::from(spellings.map(|it| index.post(0, &it)));
    index.post(
        0,
        &format!("{}q {}", full, KeyHash(hash(1)).address(Network::Mainnet)),
    );
    let own = index.post(1, &full);
    posts.push(index.act(
        0,
        REPLY,
        &[&memo_testkit::script::wire(own), full.as_bytes()],
    ));
    posts.reverse();

    let listed = |query| index.all(format!("/v1/accounts/{full}/notifications?{query}"), 2);
    let types = |query| Vec::from_iter(listed(query).iter().map(|it: &Value| it["type"].clone()));
    assert_eq!(txids(&listed("type=mention")), posts);
    assert_eq!(types(""), ["reply"]);
    assert_eq!(
        types("type=mention,reply"),
        ["reply", "mention", "mention", "mention", "mention"]
    );
}
