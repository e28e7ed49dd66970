//! Parses the reply to a batch of calls.

use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::CallError;

const DIGITS_AT_ONCE: usize = 64 << 10;
/// As a node writes it. Inside a string its quotes would be escaped.
const RESULT_START: &[u8] = br#""result":""#;

#[derive(Deserialize)]
pub struct Reply<T> {
    pub result: Option<T>,
    pub error: Option<CallError>,
    pub id: Option<usize>,
}

/// It is given the body, the bytes to reserve for it, and the number of calls.
pub type Parse<T> = fn(&mut dyn Read, usize, usize) -> io::Result<Vec<Reply<T>>>;

pub fn json<T: DeserializeOwned>(
    body: &mut dyn Read,
    bytes: usize,
    _: usize,
) -> io::Result<Vec<Reply<T>>> {
    Ok(serde_json::from_slice(&read_whole(body, bytes)?)?)
}

pub fn read_whole(body: &mut dyn Read, reserved: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(reserved);
    body.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// For results that are hex. They are decoded as they arrive, so that a large block takes its own
/// size and not three times that.
pub fn hex(body: &mut dyn Read, bytes: usize, calls: usize) -> io::Result<Vec<Reply<Vec<u8>>>> {
    let mut body = BufReader::with_capacity(DIGITS_AT_ONCE, body);
    let (mut json, mut results) = (Vec::new(), Vec::new());
    while body.read_until(b'"', &mut json)? > 0 {
        if json.ends_with(RESULT_START) {
            results.push(read_digits(&mut body, bytes / 2 / calls)?);
            json.push(b'"');
        }
    }
    let mut results = results.into_iter();
    let with_result = |Reply { result, error, id }: Reply<&str>| {
        let result = match result {
            Some("") => results.next(),
            other => other
                .map(const_hex::decode)
                .transpose()
                .map_err(io::Error::other)?,
        };
        Ok(Reply { result, error, id })
    };
    (serde_json::from_slice::<Vec<_>>(&json)?
        .into_iter()
        .map(with_result))
    .collect()
}

/// Up to and with the closing quote.
fn read_digits(body: &mut impl BufRead, capacity: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, mut digits) = (Vec::with_capacity(capacity), Vec::new());
    loop {
        digits.clear();
        if body
            .take(DIGITS_AT_ONCE as u64)
            .read_until(b'"', &mut digits)?
            == 0
        {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let (is_last, start) = (digits.pop_if(|it| *it == b'"').is_some(), bytes.len());
        bytes.resize(start + digits.len() / 2, 0);
        const_hex::decode_to_slice(&digits, &mut bytes[start..]).map_err(io::Error::other)?;
        if is_last {
            return Ok(bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(json: &str) -> io::Result<Vec<Option<Vec<u8>>>> {
        let replies = hex(&mut json.as_bytes(), json.len(), 1)?;
        Ok(replies.into_iter().map(|it| it.result).collect())
    }

    #[test]
    fn each_result_goes_to_its_own_reply_however_it_is_spaced() {
        let failed =
            r#"{"result":null,"error":{"code":-5,"message":"no \"result\":\"00\""},"id":1}"#;
        for length in [0, 1, DIGITS_AT_ONCE / 2, DIGITS_AT_ONCE + 7] {
            let bytes = Vec::from_iter((0..length).map(|it| (it % 251) as u8));
            let digits = const_hex::encode(&bytes);
            let json = format!(
                r#"[{{"result":"{digits}"}},{failed},{{"result": "07"}},{{"result":"08"}}]"#
            );
            assert_eq!(
                results(&json).unwrap(),
                [Some(bytes), None, Some(vec![7]), Some(vec![8])]
            );
        }
        for damaged in [
            r#"[{"result":"abc"}]"#,
            r#"[{"result":"zz"}]"#,
            r#"[{"result":"ab"#,
        ] {
            assert!(results(damaged).is_err(), "{damaged}");
        }
    }
}
