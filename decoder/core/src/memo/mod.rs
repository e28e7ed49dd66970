//! The Memo protocol: actions, their layouts, and who made them.

mod action;
mod code;
mod decode;
mod encode;
pub(crate) mod field;
mod layout;
mod payments;
mod rejection;
mod sale;
mod schema;
mod signer;
mod text;

pub use action::Action;
pub use code::{Code, MEMO_PREFIX};
pub use decode::decode_script;
pub use encode::EncodeError;
pub use field::Value as FieldValue;
pub use payments::Payments;
pub use rejection::{Reason, Rejection};
pub use sale::{Asset, Payee, SaleItem, SaleSignature};
pub use schema::{FieldKind, FieldLayout, Layout};
pub use signer::Signer;
pub use text::Text;
