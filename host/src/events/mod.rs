//! The event stream. A change from one view to another is worked out once, as
//! frames that every subscriber filters by their tags. `docs/live.md` has the rules.

mod frames;
mod hindsight;
mod hub;
mod mark;
mod narrator;
mod plan;

pub use self::frames::{Frames, PIECE_BYTES};
pub use self::hindsight::Hindsight;
pub use self::hub::{Hub, Joined, Step};
pub use self::mark::Mark;
pub use self::narrator::Narrator;
pub use self::plan::{Plan, catch_up, is_long};
