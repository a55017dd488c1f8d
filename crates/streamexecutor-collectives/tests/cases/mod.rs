//! What each rank of a group does and must see, whatever joins the ranks.

mod failures;
mod results;

use streamexecutor::Result;
use streamexecutor_collectives::Communicator;

pub type Case = fn(Communicator) -> Result<()>;

macro_rules! cases {
    ($($module:ident::$case:ident,)*) => {
        pub const ALL: &[(&str, Case)] = &[$((stringify!($case), $module::$case)),*];
    };
}

cases! {
    results::every_type_is_reduced,
    results::nans_and_zeros_have_one_order,
    results::parts_go_to_their_ranks,
    results::halos_go_around_a_ring_and_stop_at_an_edge,
    results::calls_keep_their_order_across_streams,
    results::a_bad_call_changes_nothing,
    failures::a_kernels_fault_reaches_every_rank,
    failures::spoilt_memory_is_never_sent,
    failures::a_fault_reaches_the_others_without_another_call,
    failures::a_fault_is_passed_along_a_chain,
    failures::a_rank_that_leaves_is_named,
    failures::other_lengths_are_reported,
    failures::other_calls_are_reported,
    failures::a_send_does_not_match_a_collective,
    failures::a_receive_of_another_type_is_reported,
    failures::a_ring_of_sends_is_reported,
}

pub use results::parts_of;
