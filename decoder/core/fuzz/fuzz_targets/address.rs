//! Whatever is accepted has one spelling, which no other network accepts.

#![no_main]

use libfuzzer_sys::fuzz_target;
use memo_decoder::{Address, AddressError, Network, cashaddr};

fn check(text: &str) {
    if let (Ok(payload), Some((prefix, body))) = (cashaddr::decode(text, ""), text.split_once(':'))
    {
        let encoded = cashaddr::encode(prefix, payload.kind, &payload.hash).unwrap();
        assert_eq!(encoded, format!("{prefix}:{}", body.to_ascii_lowercase()));
    }
    for found in Network::ALL {
        let Ok(address) = Address::parse(text, found) else {
            continue;
        };
        let printed = address.to_string();
        for expected in Network::ALL {
            let wrong = AddressError::WrongNetwork { found, expected };
            let result = if found == expected {
                Ok(address)
            } else {
                Err(wrong)
            };
            assert_eq!(Address::parse(&printed, expected), result);
            assert_eq!(
                Address::parse(&printed[found.prefix().len() + 1..], expected),
                result
            );
        }
    }
}

fuzz_target!(|data: &[u8]| {
    check(&String::from_utf8_lossy(data));

    // A fuzzer will not guess a checksum, so the input also serves as a payload.
    if let [kind, hash @ ..] = data
        && let Ok(text) = cashaddr::encode(Network::Mainnet.prefix(), *kind, hash)
    {
        let payload = cashaddr::decode(&text, "").unwrap();
        assert_eq!((payload.kind, &payload.hash[..]), (*kind, hash));
        check(&text);
    }
});
