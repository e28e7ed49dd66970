//! One entry of `errors`.

use alloc::string::ToString;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::{Seq, scalar::Hex};
use crate::Rejection;

/// Serializes as `{vout, code, error, message}`, with `pushes` in hex for an
/// unknown code. `code` is null if the script ends before one.
#[derive(Clone, Debug)]
pub struct DecodedRejection<'a> {
    vout: u32,
    rejection: Rejection<'a>,
}

impl<'a> DecodedRejection<'a> {
    /// Describes the rejection of output `vout`.
    pub fn new(vout: u32, rejection: &Rejection<'a>) -> Self {
        Self {
            vout,
            rejection: rejection.clone(),
        }
    }
}

impl Serialize for DecodedRejection<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pushes = self.rejection.pushes();
        let len = 4 + usize::from(pushes.is_some());
        let mut object = serializer.serialize_struct("DecodedRejection", len)?;
        object.serialize_field("vout", &self.vout)?;
        object.serialize_field("code", &self.rejection.code())?;
        object.serialize_field("error", self.rejection.name())?;
        object.serialize_field("message", &self.rejection.to_string())?;
        if let Some(pushes) = pushes {
            object.serialize_field("pushes", &Seq(pushes.map(Hex)))?;
        }
        object.end()
    }
}
