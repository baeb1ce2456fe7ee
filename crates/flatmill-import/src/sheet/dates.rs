//! A date's format as people write it, such as `DD/MM/CCYY`, as a Java pattern.

/// The first format in `text`.
pub(super) fn pattern(text: &str) -> Option<String> {
    let format = pattern!(
        r"(?ix) \b (?: ccyy | yyyy | jjjj | yy | jj | mon | m{1,3} | d{1,3} | tt | hh(?:24)? )
          (?: [-/.:\ T]? (?: ccyy | yyyy | jjjj | yy | jj | mon | mi | m{1,3} | d{1,3} | tt | hh?(?:24)? | s{2,3} ) )+
          (?: \ ? (?: am | pm | a ) )? \b"
    );
    let format = format.find_iter(text).find(|found| found.len() > 3)?.as_str().to_lowercase();
    let parts = pattern!("ccyy|yyyy|jjjj|yy|jj|mon|mi|[ap]m|m+|d+|tt|hh?(?:24)?|s{2,3}|.");
    let parts: Vec<_> = parts.find_iter(&format).map(|part| part.as_str()).collect();
    let has_half_day = matches!(parts.last(), Some(&("am" | "pm" | "a")));
    let mut after_hour = false;
    let java = parts.into_iter().map(|part| match part {
        "ccyy" | "jjjj" => "yyyy",
        "jj" => "yy",
        "mon" | "mmm" => "MMM",
        "mi" => "mm",
        "mm" if std::mem::take(&mut after_hour) => "mm",
        "mm" => "MM",
        "m" => "M",
        "tt" => "dd",
        "ddd" => "DDD",
        "hh" | "hh24" => {
            after_hour = true;
            if has_half_day { "hh" } else { "HH" }
        }
        "h" | "h24" => {
            after_hour = true;
            if has_half_day { "h" } else { "H" }
        }
        "sss" => "SSS",
        "am" | "pm" => "a",
        "t" => "'T'",
        other => other,
    });
    Some(java.collect())
}
