//! The variables that a format string captures.

/// The format with each name that is a value, a width or a precision replaced, if `new` has another.
pub fn rename(mut format: &str, mut new: impl FnMut(&str) -> Option<String>) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut output = String::new();
    while let Some((text, rest)) = format.split_once('{') {
        output.extend([text, "{"]);
        if let Some(rest) = rest.strip_prefix('{') {
            output.push('{');
            format = rest;
            continue;
        }
        let (inside, rest) = rest.split_at(rest.find('}').unwrap_or(rest.len()));
        for (at, piece) in inside.split_inclusive(|c| !is_word(c)).enumerate() {
            // A name may follow the flag that pads with zeros.
            let name = piece.trim_end_matches(|c| !is_word(c)).trim_start_matches('0');
            let renamed = (at == 0 || piece.ends_with('$')).then(|| new(name)).flatten();
            output.push_str(&renamed.map_or(piece.to_owned(), |new| piece.replacen(name, &new, 1)));
        }
        format = rest;
    }
    output + format
}
