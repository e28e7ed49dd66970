//! A GraphQL engine with no I/O. `apollo-compiler` parses and validates. Execution is this crate's:
//! it goes level by level, so that a [`Resolver`] gets each level whole, and counts the cost as it goes.

mod arguments;
mod cost;
mod error;
mod execute;
mod expansion;
mod introspection;
mod operation;
mod reply;
mod results;
mod roots;
pub mod scalars;
mod schema;
mod selections;

pub use self::cost::{Meter, TooCostly};
pub use self::error::Error;
pub use self::execute::Resolver;
pub use self::operation::{Kind, Operation, Params};
pub use self::reply::Reply;
pub use self::results::{Batch, Call, Key, Results, Value};
pub use self::schema::Schema;
