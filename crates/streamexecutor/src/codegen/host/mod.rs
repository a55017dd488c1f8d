//! What generated host code implements, and what it calls besides the lane library.

mod blocks;
mod entry;
mod failure;
mod gang;
mod generated;
pub mod guess;
mod halt;
mod scratch;
mod trail;
mod warp;

pub use blocks::{block_position, most_merged, next_block};
pub use entry::host_code;
pub use failure::{Failure, Stop, ended, fault, showing, word, words};
pub use gang::*;
pub use generated::{Generated, Shape, gang_mask, host_functions};
pub use halt::Halt;
pub use scratch::{COLLECTIVE_BYTES, Line, Room, Scratch};
pub use trail::Trail;
pub use warp::{Gang, Warp, warps};
