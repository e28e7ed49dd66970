//! Keeps a PostgreSQL table equal to an index's confirmed actions. It runs in a process of its own, and is
//! a client of the host: it sends its cursor, and gets changes of whole blocks, each for one transaction.

mod change;
mod cursor;
mod definitions;
mod export;
mod failure;
mod schema;
mod server;
mod session;
mod tls;
mod url;

pub use self::export::Export;
pub use self::failure::NoHost;
pub use self::schema::Schema;
pub use self::server::Server;
