//! Expands the table in `action.rs` into the enum and the code for both directions.

/// A field's name in JSON and in messages.
macro_rules! field_name {
    ($field:ident) => {
        stringify!($field)
    };
    ($field:ident $name:literal) => {
        $name
    };
}

macro_rules! actions {
    ($(
        $(#[$doc:meta])*
        $code:literal $name:literal $variant:ident {
            $($field:ident $(as $rename:literal)? : $type:ty = $format:ty),+
        } $(max $max:literal)?;
    )+) => {
        use $crate::memo::field::{Field, Format, check_count};
        use $crate::memo::layout::field_name;
        use $crate::{Code, FieldLayout, FieldValue, Layout, Pushes, Reason};

        /// One Memo action. An optional text that was left out is empty.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each variant describes its fields")]
        pub enum Action<'a> {
            $($(#[$doc])* $variant { $($field: $type),+ },)+
        }

        impl<'a> Action<'a> {
            /// The name of every action, in the order of their codes.
            pub const NAMES: &'static [&'static str] = &[$($name),+];

            /// The layout of every action, in the order of their codes.
            pub const LAYOUTS: &'static [Layout] = &[$(Layout {
                name: $name,
                code: Code($code),
                fields: &[$(FieldLayout {
                    name: field_name!($field $($rename)?),
                    kind: <$format>::KIND,
                }),+],
                text_limit: [$(Some($max),)? None][0],
            }),+];

            /// Makes an action of its [`Layout`]'s fields, or `None` if `values` are not those.
            pub fn from_fields(code: Code, values: &[FieldValue<'a>]) -> Option<Self> {
                match (code.0, values) {
                    $(($code, &[$($field),+]) => Some(Self::$variant {
                        $($field: <$format>::take($field)?),+
                    }),)+
                    _ => None,
                }
            }

            /// The action's name in camelCase, as in JSON.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $name,)+
                }
            }

            /// The action's code.
            pub fn code(&self) -> Code {
                match self {
                    $(Self::$variant { .. } => Code($code),)+
                }
            }

            /// How many bytes writers allow the action's texts together, if it has any.
            pub fn text_limit(&self) -> Option<usize> {
                match self {
                    $(Self::$variant { .. } => None $(.or(Some($max)))?,)+
                }
            }

            /// Returns `None` for a code without a layout.
            pub(super) fn read(code: Code, pushes: &mut Pushes<'a>) -> Result<Option<Self>, Reason> {
                Ok(Some(match code.0 {
                    $($code => {
                        let least = 0 $(+ <$format>::LEAST)+;
                        let most = 0usize $(.saturating_add(<$format>::MOST))+;
                        check_count(pushes.len(), least, most)?;
                        Self::$variant {
                            $($field: <$format>::read(pushes, field_name!($field $($rename)?))?),+
                        }
                    })+
                    _ => return Ok(None),
                }))
            }

            pub(super) fn write(&self, script: &mut Vec<u8>) {
                match self {
                    $(Self::$variant { $($field),+ } => {
                        $(<$format>::write($field, script);)+
                    })+
                }
            }

            /// Shows `visit` each field in wire order.
            pub(crate) fn each_field<'s>(&'s self, visit: &mut dyn FnMut(Field<'s>)) {
                match self {
                    $(Self::$variant { $($field),+ } => {$(
                        visit(Field {
                            #[cfg(feature = "serde")]
                            name: field_name!($field $($rename)?),
                            #[cfg(feature = "serde")]
                            hex_name: concat!(field_name!($field $($rename)?), "Hex"),
                            value: <$format>::show($field),
                        });
                    )+})+
                }
            }
        }
    };
}

pub(super) use {actions, field_name};
