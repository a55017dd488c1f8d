//! Matrix products and transposes.
