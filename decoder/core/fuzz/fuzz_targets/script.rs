//! An action that was read can be written again, unless it is too long to relay.

#![no_main]

use libfuzzer_sys::fuzz_target;
use memo_decoder::{DecodedScript, EncodeError, MEMO_PREFIX, Network, decode_script};

fuzz_target!(|script: &[u8]| {
    let decoded = decode_script(script);
    assert_eq!(decoded.is_some(), script.starts_with(&MEMO_PREFIX));
    let json = serde_json::to_value(DecodedScript::new(script, Network::Mainnet)).unwrap();
    match decoded {
        None => {}
        Some(Ok(action)) => {
            assert_eq!(action.code().0, script[3]);
            assert_eq!(json["actions"][0]["action"], action.name());
            match action.encode() {
                Ok(encoded) => assert_eq!(decode_script(&encoded), Some(Ok(action))),
                Err(EncodeError::TextTooLong { over, limit }) => {
                    assert!(script.len() > limit + over)
                }
                Err(EncodeError::ScriptTooLong { over }) => assert!(script.len() >= 223 + over),
                Err(error) => panic!("{action:?} was read but cannot be written: {error}"),
            }
        }
        Some(Err(rejection)) => {
            assert_eq!(rejection.code().map(|code| code.0), script.get(3).copied());
            assert_eq!(json["errors"][0]["error"], rejection.name());
            assert_eq!(rejection.to_string().lines().count(), 1);
        }
    }
});
