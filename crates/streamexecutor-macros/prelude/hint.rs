//! `core::hint`.

pub fn black_box<T>(value: T) -> T {
    value
}

pub fn select_unpredictable<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}

pub fn cold_path() {}
