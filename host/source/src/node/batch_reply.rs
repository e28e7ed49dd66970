//! Parses the reply to a batch of calls.

use serde::Deserialize;
use serde::de::{DeserializeOwned, Error};

use crate::error::CallError;

/// Hex is decoded this many digits at a time.
const DIGITS_AT_ONCE: usize = 8 << 10;

#[derive(Deserialize)]
pub struct Reply<T> {
    pub result: Option<T>,
    pub error: Option<CallError>,
    pub id: Option<usize>,
}

pub type Parse<T> = fn(Vec<u8>) -> serde_json::Result<Vec<Reply<T>>>;

pub fn json<T: DeserializeOwned>(json: Vec<u8>) -> serde_json::Result<Vec<Reply<T>>> {
    serde_json::from_slice(&json)
}

/// For results that are hex. A single one is decoded where it lies, so that a large block takes
/// twice its size and not three times.
pub fn hex(mut json: Vec<u8>) -> serde_json::Result<Vec<Reply<Vec<u8>>>> {
    let mut replies: Vec<Reply<&str>> = serde_json::from_slice(&json)?;
    let [
        Reply {
            result: Some(digits),
            error,
            id,
        },
    ] = &mut replies[..]
    else {
        let decode = |Reply { result, error, id }: Reply<&str>| {
            let result = result
                .map(const_hex::decode)
                .transpose()
                .map_err(Error::custom)?;
            Ok(Reply { result, error, id })
        };
        return replies.into_iter().map(decode).collect();
    };
    let (start, length) = (digits.as_ptr().addr() - json.as_ptr().addr(), digits.len());
    let (error, id, mut piece) = (error.take(), *id, [0; DIGITS_AT_ONCE / 2]);
    for done in (0..length).step_by(DIGITS_AT_ONCE) {
        let digits = &json[start + done..start + length.min(done + DIGITS_AT_ONCE)];
        let piece = &mut piece[..digits.len() / 2];
        const_hex::decode_to_slice(digits, piece).map_err(Error::custom)?;
        json[done / 2..][..piece.len()].copy_from_slice(piece);
    }
    json.truncate(length / 2);
    let result = Some(json);
    Ok(vec![Reply { result, error, id }])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_gives_the_same_bytes_alone_and_among_others() {
        let reply = |digits: &str| format!(r#"{{"result":"{digits}","error":null,"id":0}}"#);
        for length in [0, 1, DIGITS_AT_ONCE / 2, DIGITS_AT_ONCE + 7] {
            let bytes = Vec::from_iter((0..length).map(|it| (it % 251) as u8));
            let one = reply(&const_hex::encode(&bytes));
            for json in [format!("[{one}]"), format!("[{one},{one}]")] {
                assert_eq!(hex(json.into()).unwrap()[0].result.as_ref(), Some(&bytes));
            }
        }
        for damaged in ["abc", "zz"] {
            assert!(hex(format!("[{}]", reply(damaged)).into()).is_err());
        }
    }
}
