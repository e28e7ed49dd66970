//! `export`: confirmed actions as lines for a file, or as changes for a database.

pub mod changes;
mod csv;
pub mod lines;
mod nul;
pub mod protocol;
mod rows;

pub use self::csv::Csv;
