//! The ways in which a field is laid out in pushes.

use alloc::vec::Vec;

use super::{FieldKind, Reason, SaleItem, SaleSignature, Text};
use crate::chain::script::{push, push_number};
use crate::{KeyHash, Pushes, Txid};

/// One field of an action, for code that treats all actions alike.
pub(crate) struct Field<'a> {
    #[cfg(feature = "serde")]
    pub name: &'static str,
    /// Where JSON puts the bytes of a text that is not UTF-8.
    #[cfg(feature = "serde")]
    pub hex_name: &'static str,
    pub value: Value<'a>,
}

/// A field's value, whichever action it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is named for its content")]
pub enum Value<'a> {
    Text(Text<'a>),
    Txid(Txid),
    Account(KeyHash),
    Number(u16),
    Items(&'a [SaleItem]),
    Signatures(&'a [SaleSignature<'a>]),
}

/// How one field is read, written and shown.
pub(super) trait Format<'a> {
    type Type;
    const KIND: FieldKind;
    /// The fewest pushes that it takes.
    const LEAST: usize = 1;
    /// The most pushes that it takes. Only an action's last field may vary.
    const MOST: usize = 1;

    fn read(pushes: &mut Pushes<'a>, field: &'static str) -> Result<Self::Type, Reason>;
    fn write(value: &Self::Type, script: &mut Vec<u8>);
    fn show<'s>(value: &'s Self::Type) -> Value<'s>
    where
        'a: 's;
    /// The reverse of `show`.
    fn take(value: Value<'a>) -> Option<Self::Type>;
}

pub(super) fn check_count(found: usize, least: usize, most: usize) -> Result<(), Reason> {
    if found < least {
        Err(Reason::TooFewPushes { found, least })
    } else if found > most {
        Err(Reason::TooManyPushes { found, most })
    } else {
        Ok(())
    }
}

fn next<'a>(pushes: &mut Pushes<'a>, field: &'static str) -> Result<&'a [u8], Reason> {
    pushes.next().ok_or(Reason::MissingField { field })
}

/// Reads a push of exactly `N` bytes.
pub(super) fn fixed<const N: usize>(
    pushes: &mut Pushes<'_>,
    field: &'static str,
) -> Result<[u8; N], Reason> {
    let data = next(pushes, field)?;
    data.try_into().map_err(|_| Reason::FieldLength {
        field,
        found: data.len(),
        expected: N,
    })
}

/// Implements [`Format`] for a value that fits in one push.
macro_rules! formats {
    ($(
        $(#[$doc:meta])*
        $name:ident: $type:ty as $shown:ident {
            kind: $kind:ident,
            $(least: $least:literal,)?
            read: |$pushes:ident, $field:pat_param| $read:expr,
            write: |$value:ident, $script:ident| $write:expr,
        }
    )+) => {$(
        $(#[$doc])*
        pub(super) struct $name;

        impl<'a> Format<'a> for $name {
            type Type = $type;
            const KIND: FieldKind = FieldKind::$kind;
            $(const LEAST: usize = $least;)?

            fn read($pushes: &mut Pushes<'a>, $field: &'static str) -> Result<$type, Reason> {
                $read
            }

            fn write(&$value: &$type, $script: &mut Vec<u8>) {
                $write
            }

            fn show<'s>(&value: &'s $type) -> Value<'s>
            where
                'a: 's,
            {
                Value::$shown(value.into())
            }

            fn take(value: Value<'a>) -> Option<$type> {
                match value {
                    Value::$shown(value) => value.try_into().ok(),
                    _ => None,
                }
            }
        }
    )+};
}

formats! {
    /// Text of at least one byte.
    NonEmpty: Text<'a> as Text {
        kind: NonEmptyText,
        read: |pushes, field| match next(pushes, field)? {
            [] => Err(Reason::EmptyText { field }),
            bytes => Ok(Text(bytes)),
        },
        write: |text, script| push(script, text.0),
    }

    /// Text whose push must be there, but may be empty.
    MayBeEmpty: Text<'a> as Text {
        kind: Text,
        read: |pushes, field| next(pushes, field).map(Text),
        write: |text, script| push(script, text.0),
    }

    /// Text whose push may be empty or left out. Clients write the empty push.
    Optional: Text<'a> as Text {
        kind: OptionalText,
        least: 0,
        read: |pushes, _| Ok(Text(pushes.next().unwrap_or_default())),
        write: |text, script| push(script, text.0),
    }

    /// [`Optional`] text that clients leave out when it is empty.
    Trailing: Text<'a> as Text {
        kind: OptionalText,
        least: 0,
        read: |pushes, field| Optional::read(pushes, field),
        write: |text, script| if !text.0.is_empty() {
            push(script, text.0);
        },
    }

    /// A txid as the hash function emits it.
    WireTxid: Txid as Txid {
        kind: WireTxid,
        read: |pushes, field| fixed(pushes, field).map(Txid::from_wire),
        write: |txid, script| push(script, &txid.to_wire()),
    }

    /// A txid as explorers print it.
    DisplayTxid: Txid as Txid {
        kind: DisplayTxid,
        read: |pushes, field| fixed(pushes, field).map(Txid::from_display),
        write: |txid, script| push(script, &txid.to_display()),
    }

    /// A bare hash, with no version byte.
    Hash160: KeyHash as Account {
        kind: Address,
        read: |pushes, field| fixed(pushes, field).map(KeyHash),
        write: |hash, script| push(script, &hash.0),
    }

    /// A one-byte number. Script builders turn a zero byte into an empty push.
    Byte: u8 as Number {
        kind: Byte,
        read: |pushes, field| match *next(pushes, field)? {
            [] => Ok(0),
            [byte] => Ok(byte),
            ref data => Err(Reason::FieldLength { field, found: data.len(), expected: 1 }),
        },
        write: |number, script| push_number(script, number),
    }

    /// An output index, big-endian.
    Vout: u16 as Number {
        kind: Vout,
        read: |pushes, field| fixed(pushes, field).map(u16::from_be_bytes),
        write: |vout, script| push(script, &vout.to_be_bytes()),
    }
}
