//! Proofs, and `memo-host verify`. `pkg/tests` has the checks of a proof itself.

mod folders;
mod route;
