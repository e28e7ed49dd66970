//! The host's scalars, as clients write them and as resolvers get them.

use chrono::{DateTime, SecondsFormat};
use memo_decoder::{Address, Network, Txid};
use serde_json::Value;

/// Gives a `Hash` as lower-case hex, an `Address` as its locking script in hex, a `Date` as Unix
/// milliseconds, and an integer as a number. A plugin's own scalars stay as they are.
pub(crate) fn read(scalar: &str, value: Value, network: Network) -> Result<Value, String> {
    let text = value.as_str().map(str::trim);
    let integer = |least: i128, most: i128| {
        let number = text.map_or_else(|| value.as_number()?.as_i128(), |it| it.parse().ok());
        let number = number.filter(|it| (least..=most).contains(it));
        (number
            .and_then(serde_json::Number::from_i128)
            .map(Value::Number))
        .ok_or_else(|| format!("must be a whole number from {least} to {most}"))
    };
    match scalar {
        "Hash" => (text.and_then(|it| it.parse::<Txid>().ok()))
            .map(|it| it.to_string().into())
            .ok_or_else(|| "must be 64 hexadecimal digits".into()),
        "Address" => read_address(text.ok_or("must be an address in quotes")?, network),
        "Date" => (text.and_then(|it| DateTime::parse_from_rfc3339(it).ok()))
            .map(|it| it.timestamp_millis().max(0).into())
            .ok_or_else(|| "must be a time such as 2024-03-01T12:00:00Z".into()),
        "Uint8" => integer(0, u8::MAX.into()),
        "Uint32" => integer(0, u32::MAX.into()),
        "Uint64" => integer(0, u64::MAX.into()),
        "Int32" => integer(i32::MIN.into(), i32::MAX.into()),
        "Int64" => integer(i64::MIN.into(), i64::MAX.into()),
        _ => Ok(value),
    }
}

fn read_address(text: &str, network: Network) -> Result<Value, String> {
    let parsed = match text.starts_with(['1', '3']) {
        true => Address::parse(text, Network::Mainnet),
        false => Address::parse_any(text, network),
    };
    let address = parsed.map_err(|error| format!("cannot be used: {error}"))?;
    Ok(const_hex::encode(address.script()).into())
}

/// `None` if the script has no address. P2SH32 has no Base58 form, so it is a CashAddr.
pub fn address(script: &[u8], network: Network) -> Option<String> {
    let base58 = Address::from_script(script, Network::Mainnet)?.to_base58();
    base58.or_else(|| Some(Address::from_script(script, network)?.to_string()))
}

/// Of Unix milliseconds, with no zeros at the end of a fraction.
pub fn date(milliseconds: u64) -> String {
    let time = DateTime::from_timestamp_millis(milliseconds as i64).unwrap_or_default();
    let text = time.to_rfc3339_opts(SecondsFormat::Millis, true);
    let text = text.trim_end_matches(['0', 'Z']);
    format!("{}Z", text.strip_suffix('.').unwrap_or(text))
}
