//! The event stream. A change from one view to another is worked out once, as
//! frames that every subscriber filters by their tags. `docs/live.md` has the rules.

mod catch_up;
mod frames;
mod hub;
mod id;
mod pending_pieces;
mod plan;
mod renderer;
mod retractions;

pub use self::catch_up::CatchUp;
pub use self::frames::{Frames, PIECE_BYTES};
pub use self::hub::{Change, Counted, Hub, Step, Subscription};
pub use self::id::{EventId, Resume};
